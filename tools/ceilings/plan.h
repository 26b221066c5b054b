/* Which cores a measurement takes, and how much data each one goes through. */
#ifndef PMTAP_CEILINGS_PLAN_H
#define PMTAP_CEILINGS_PLAN_H

#include "analysis/roofline/ceilings.h"
#include "ceilings/topology.h"

struct seat {
    unsigned cpu;
    size_t bytes[CEILING_KINDS]; /* for each bandwidth that has no reason against it */
};

struct plan {
    struct seat *seats;
    size_t seat_count;
    const char *reasons[CEILING_KINDS]; /* why a ceiling cannot be measured, or null */
};

/* Spreads `cores` threads, no more than there are cores, so that they share as little as they can.
 * The data for memory takes at most half of `memory_limit`. The caller frees `seats`. */
struct plan plan_make(const struct topology *topology, size_t cores, double memory_limit);

#endif
