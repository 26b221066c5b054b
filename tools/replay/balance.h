/* Shares a region's compute equally among the threads that run it, one step at a time. */
#ifndef PMTAP_REPLAY_BALANCE_H
#define PMTAP_REPLAY_BALANCE_H

#include "replay/graph.h"

struct balance_outcome {
    size_t threads;        /* that run the region */
    uint64_t rough_steps;  /* evened out as a whole: their parts could not be paired up */
    uint64_t hidden_steps; /* left as they were, because some thread's work is not known */
};

/* `is_inside` says for each path whether it is the region, or below it. */
struct balance_outcome balance(struct graph *graph, const bool *is_inside);

#endif
