/* Converts ticks through a recording's clock pairs. One line through the first and the last would
 * drift from what backends measure, because NTP changes the rate of CLOCK_MONOTONIC. */
#ifndef PMTAP_READER_TIMELINE_CLOCK_H
#define PMTAP_READER_TIMELINE_CLOCK_H

#include "reader/timeline.h"

struct timeline_clock {
    struct tick_pair *pairs; /* ascending on both clocks, and at least one */
    size_t count;

    /* The line that was used last, and the ticks that it is good for. */
    struct tick_scale line;
    uint64_t first_ticks, last_ticks;
};

void timeline_clock_load(struct timeline_clock *clock, const struct timeline_input *input);
void timeline_clock_seek(struct timeline_clock *clock, uint64_t ticks);

static inline uint64_t timeline_clock_ns(struct timeline_clock *clock, uint64_t ticks)
{
    if (ticks < clock->first_ticks || ticks > clock->last_ticks)
        timeline_clock_seek(clock, ticks);
    return ticks_instant_ns(&clock->line, ticks);
}

#endif
