/* Begins and ends in full: new paths, counters, full tables and buffers, and ends out of order. */
#ifndef PMTAP_REGION_H
#define PMTAP_REGION_H

#include "counters.h"

/* Inside a call, a begin is prepared, its counters are read, and then it starts. */
struct pmtap_beginning {
    struct pmtap_node *node; /* null: the call is folded, and there is nothing to start */
    bool follows_gap;        /* the node's last call is not on the timeline */
};

/* `context` is a node, or 0. */
struct pmtap_beginning pmtap_region_prepare(struct pmtap_thread *thread, pmtap_id name,
                                            uint32_t context);
void pmtap_region_start(struct pmtap_thread *thread, struct pmtap_beginning beginning,
                        uint64_t ticks);

/* What is read first at an end, so that the rest of pmtap's work stays out of the region. */
struct pmtap_ending_reading {
    uint64_t ticks;
    uint8_t readers;
    uint64_t columns[PMTAP_COLUMN_LIMIT];
};

PMTAP_INLINE void pmtap_region_stop(const struct pmtap_thread *thread,
                                    struct pmtap_ending_reading *reading)
{
    reading->ticks = pmtap_ticks();
    reading->readers = pmtap_counters_read(thread, reading->columns);
}

void pmtap_region_close(struct pmtap_thread *thread, pmtap_id name,
                        const struct pmtap_ending_reading *reading);

/* Ends all that is open, as unfinished. */
void pmtap_regions_abandon(struct pmtap_thread *thread);

/* Names the innermost open call, or gives 0. The thread may be another. */
uint64_t pmtap_region_token(const struct pmtap_thread *thread);

/* Ticks per 1,000 pairs, measured on scratch objects. */
uint64_t pmtap_region_cost(bool is_shown);

#endif
