/* Bounds of the wall time in each call path, from when each thread slot was in it. */
#ifndef PMTAP_ANALYSIS_ELAPSED_H
#define PMTAP_ANALYSIS_ELAPSED_H

#include "analysis/regions/call_tree.h"

/* Stretches of time, each known to hold `ns` of a path's time. */
struct stays {
    struct stay {
        uint32_t path;
        uint64_t begin, end, ns;
    } * items;
    size_t count;
};

/* Adds the rows of one thread slot, whose threads ran in turn. */
void stays_add(struct stays *stays, const struct totals *slot);

/* Sets each row's elapsed_ns to the most that disjoint stays hold, and its ceiling_ns to the most
 * that all can. Frees the stays. */
void stays_settle(struct stays *stays, struct totals *totals);

/* Lowers each row's ceiling_ns to what the stretches of its paths, and their parents, allow. That
 * of WHOLE_PROCESS is of the time in any region. */
void tighten_ceilings(struct totals *totals, const struct call_tree *tree, bool is_flat);

#endif
