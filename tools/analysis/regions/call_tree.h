/* Turns a profile's per-thread nodes into totals by call path. */
#ifndef PMTAP_ANALYSIS_CALL_TREE_H
#define PMTAP_ANALYSIS_CALL_TREE_H

#include "analysis/regions/totals.h"
#include "reader/profile.h"

/* A metric that every region of a process reports, if only as absent. */
struct counter {
    uint32_t metric; /* in the dictionary */
    const struct profile_metric *definition;
    const struct profile_column *column; /* null: absent, or of the node */
    const struct profile_column *enabled, *running;
};

struct call_tree {
    struct dictionary *dictionary;
    const struct profile *profile;
    struct counter *counters;
    size_t counter_count;
    struct node {
        uint32_t path;
        uint32_t up;    /* position + 1 among the profile's regions, or 0 */
        bool is_joined; /* its context puts it below something other than `up` */
        bool is_library_call, is_io_call;
        uint64_t bytes_out, bytes_in;
    } * nodes; /* one for each region */
    struct thread_part {
        uint32_t slot;
        uint32_t *regions, *counts; /* positions of its regions, parents first, and its tallies */
        size_t region_count, count_count;
    } * threads;
    size_t thread_count;

    /* What each region itself did on devices, and its part of the node's totals, by position + 1; 0
     * is for outside regions. These are filled in after call_tree_init. Every row gets the flags
     * and reasons of `device_defaults`. */
    struct totals launched;
    struct device_use device_defaults;
};

void call_tree_init(struct call_tree *tree, struct dictionary *dictionary,
                    const struct profile *profile);
void call_tree_free(struct call_tree *tree);

/* The position + 1 of a node among the profile's regions, or 0; and the path there. */
uint32_t position_of(const struct profile *profile, uint32_t node);
uint32_t path_at(const struct call_tree *tree, uint32_t position);

/* An unknown bound is taken as widely as can be. */
struct presence presence_of(const struct profile *profile, const struct profile_region *region);

/* A counter in one node, with its children on the same thread. */
struct amount read_counter(const struct counter *counter, const uint64_t *columns, uint64_t calls);

uint64_t calls_with_counters(const struct profile *profile, const struct profile_region *region);
unsigned count_doubts_of(const struct profile *profile);

/* The selected rows of one thread slot, which the caller frees. A row without calls stands for an
 * ancestor that ran on another thread. The row of WHOLE_PROCESS has the thread's counts, and its
 * time in regions. With `is_flat`, rows are by name, and recursion counts once. */
struct totals call_tree_thread(const struct call_tree *tree, const struct thread_part *thread,
                               bool is_flat);

#endif
