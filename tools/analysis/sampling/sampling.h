/* A run's sampled stacks by function and region, and the functions that are hot in them. */
#ifndef PMTAP_ANALYSIS_SAMPLING_H
#define PMTAP_ANALYSIS_SAMPLING_H

#include "analysis/regions/call_tree.h"
#include "analysis/sampling/stack_samples.h"

struct weight {
    uint64_t samples, ns;
};

void weight_add(struct weight *into, struct weight more);

/* Starts zeroed. */
struct sampling {
    uint32_t processes; /* that have the sample backend */
    uint32_t failure;   /* why one of them could not sample, in the run's names */
    uint64_t taken, lost;
    uint64_t dropped;   /* were taken, and are missing from a timeline that was read */
    bool lacks_regions; /* some that have samples may be missing from the timeline */

    /* In the selected regions. Frames count from 1. */
    struct weight all;
    uint64_t cut;
    struct function_frame {
        uint32_t caller;   /* an earlier frame, or 0 */
        uint32_t function; /* see symbols.h; 0: the outer frames that a stack lacks */
        bool is_cut;       /* it lies below those */
    } * frames;
    struct function_stack {
        uint32_t frame, path;
        struct weight weight;
    } * stacks;
    size_t frame_count, stack_count;
    struct map frames_by_caller, stacks_by_frame;
};

void sampling_add(struct sampling *sampling, const struct stack_samples *samples,
                  const struct call_tree *calls, bool was_read);
void sampling_free(struct sampling *sampling);

/* Why a run with the sample backend has no stack, or else null. The caller frees it. */
char *sampling_absence(const struct sampling *sampling, const struct dictionary *dictionary,
                       bool was_read);

/* Of samples that are missing, and of files that give no names. */
void sampling_warn(const struct sampling *sampling, const struct dictionary *dictionary,
                   struct lines *warnings);

/* Functions of the whole selection, or of each region without its children. */
enum hot_grouping { HOT_IN_ALL, HOT_BY_PATH, HOT_BY_NAME };

/* The heaviest first: groups by their weight, and functions by self and then by total. */
struct hot_groups {
    struct hot_group {
        uint32_t path;
        struct weight weight;
        struct hot_function {
            uint32_t function;
            struct weight self;
            struct weight total; /* with what it calls; a recursion counts once */
            size_t latest_stack;
        } * functions;
        size_t count;
    } * items;
    size_t count;
};

struct hot_groups hot_groups_of(const struct sampling *sampling,
                                const struct dictionary *dictionary, enum hot_grouping grouping);
void hot_groups_free(struct hot_groups *groups);

#endif
