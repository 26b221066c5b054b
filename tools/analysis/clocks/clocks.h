/* Puts the processes of a run on one time axis, on which no message arrives before it was sent.
 *
 * The processes of a host share its monotonic clock, unless theirs read zero over 100 ms apart, as
 * in different time namespaces. The lowest rank with calls is the reference, and the others start
 * where their wall clocks put them. A send begins before its receive ends, and no member leaves a
 * barrier before the last has entered: each such fact bounds one clock by another. From a host's
 * tightest bounds we fit a drift of at most 1,000 ppm, find by shortest paths how far the host
 * could move either way, and put it in the middle. Then we check every message, and fit again with
 * those that fail. If no line satisfies them all, we fit 4, 16 or up to 1,024 windows. If the
 * bounds contradict each other, the line stays, and the uncertainty is at least the worst
 * violation. One-way traffic moves a host only as far as it demands. clock_uncertainty.c says why
 * the uncertainty is a bound. */
#ifndef PMTAP_ANALYSIS_CLOCKS_H
#define PMTAP_ANALYSIS_CLOCKS_H

#include "reader/catalog.h"

/* What ties a clock to the reference. */
enum clock_tie {
    TIE_REFERENCE,
    TIE_DIRECT,   /* messages to and from the reference */
    TIE_INDIRECT, /* to and from it, but through other hosts */
    TIE_ONE_WAY,  /* the wall clock, moved only as far as messages demand */
    TIE_NONE      /* the wall clock alone */
};

/* Processes that share a monotonic clock: those of a host, or of one time namespace on it. */
struct clock_domain {
    struct text host;
    uint32_t first_process, processes;
    bool has_calls;
    enum clock_tie tie;

    /* How far its wall clock is ahead of the reference's, midway through its calls; the same for
     * its monotonic clock; and how much faster it runs. */
    int64_t offset_ns, monotonic_offset_ns;
    double drift_ppm;
    /* Either way, from begin_ns to end_ns. Known only with TIE_DIRECT and TIE_INDIRECT. */
    uint64_t uncertainty_ns;
    double drift_uncertainty_ppm;

    /* Its own times from `begin_ns` to `end_ns` are cut into equal windows. By the wall clock,
     * begin_ns is at `base` on the axis; `shifts` has what is added at each edge of a window. */
    uint64_t begin_ns, end_ns;
    int64_t base;
    double *shifts;
};

struct clocks {
    struct clock_domain *domains;
    size_t count;
    uint32_t *domain_of; /* by position in the run */
    uint32_t reference;
    uint32_t windows; /* 1: offset and drift were enough */
    int64_t origin;   /* makes the axis begin with the first process */

    /* Ends that still complete before their partner starts, since no alignment was found for all.
     */
    uint64_t backwards, most_backwards_ns;
};

/* A process's own time on the axis. It never decreases as `ns` grows. */
uint64_t clocks_time(const struct clocks *clocks, uint32_t process, uint64_t ns);

void clocks_free(struct clocks *clocks);

#endif
