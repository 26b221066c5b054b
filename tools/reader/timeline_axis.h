/* Puts the processes of one or more runs on a common time axis, and finds steps on it. */
#ifndef PMTAP_READER_TIMELINE_AXIS_H
#define PMTAP_READER_TIMELINE_AXIS_H

#include "reader/catalog.h"
#include "reader/timeline.h"

/* The axis counts nanoseconds from the start of the first process, and ends here. */
#define AXIS_END (UINT64_C(1) << 62)

/* Knows better than the wall clock where a process's own time lies on the axis. */
struct alignment {
    uint64_t (*time)(const struct alignment *alignment, uint32_t process, uint64_t ns);
};

/* Where a process lies on the axis. */
struct placement {
    uint64_t start_ns;                 /* on its own CLOCK_MONOTONIC */
    uint64_t start;                    /* on the axis */
    const struct alignment *alignment; /* or null */
    uint32_t process;                  /* as that knows it */
};

/* From `begin` up to, and not including, `end`. */
struct interval {
    uint64_t begin, end;
};

/* Places each process of the catalog's runs. The result is indexed as catalog->recordings, and the
 * caller frees it. */
struct placement *place_processes(const struct catalog *catalog);

static inline uint64_t axis_time(struct placement place, uint64_t ns)
{
    uint64_t time = place.alignment
                        ? place.alignment->time(place.alignment, place.process, ns)
                        : capped_difference(capped_sum(ns, place.start), place.start_ns);
    return time < AXIS_END ? time : AXIS_END - 1;
}

/* Finds the time that a process spent in steps `first` to `last`, as far as they are on its
 * timeline. Returns false if none is. */
bool find_steps(const struct timeline_input *input, struct placement place, uint64_t first,
                uint64_t last, struct interval *found);

#endif
