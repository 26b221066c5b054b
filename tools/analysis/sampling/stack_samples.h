/* A process's sampled call stacks, summed by stack and region. */
#ifndef PMTAP_ANALYSIS_STACK_SAMPLES_H
#define PMTAP_ANALYSIS_STACK_SAMPLES_H

#include "reader/timeline_axis.h"

/* In place of a module: the outer frames that a stack lacks. */
#define MISSING_FRAMES UINT32_MAX

struct stack_samples {
    /* From the totals. */
    bool is_wanted;      /* the process has a backend that takes stacks */
    struct text failure; /* why that could not sample, or empty; in the profile */
    uint64_t taken, lost;

    /* From the timeline. Stacks share their outer frames. Frames count from 1. */
    struct sampled_frame {
        uint32_t caller; /* an earlier frame, or 0 */
        uint32_t module; /* an object of the profile, or 0 */
        uint64_t address;
    } * frames;
    struct sampled_stack {
        uint32_t frame; /* the innermost */
        uint32_t node;  /* of the innermost region, or 0 */
        uint64_t samples, ns;
    } * stacks;
    size_t frame_count, stack_count;
    uint64_t found; /* at any time */
};

struct notes;

/* Takes the stacks within `window`, on the process's CLOCK_MONOTONIC. If that is null, the timeline
 * is not read. `notes` may be null. */
struct stack_samples stack_samples_of(const struct recording *recording,
                                      const struct profile *profile, const struct interval *window,
                                      struct notes *notes);
void stack_samples_free(struct stack_samples *samples);

#endif
