/* A lower bound of the wall time in each call path, from when each thread slot was in it. */
#ifndef PMTAP_ANALYSIS_ELAPSED_H
#define PMTAP_ANALYSIS_ELAPSED_H

#include "analysis/totals.h"

/* Stretches of ticks, each known to hold `ns` of a path's time. */
struct stays {
    struct stay {
        uint32_t path;
        uint64_t begin, end, ns;
    } * items;
    size_t count;
};

/* Adds the rows of one thread slot, whose threads ran in turn. */
void stays_add(struct stays *stays, const struct totals *slot);

/* Sets each row's elapsed_ns to the most that disjoint stays hold, and frees the stays. */
void stays_settle(struct stays *stays, struct totals *totals);

#endif
