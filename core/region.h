/* Begins and ends in full: new paths, counters, full tables and buffers, and ends out of order. */
#ifndef PMTAP_REGION_H
#define PMTAP_REGION_H

#include "recorder.h"

/* Inside a call. `context` is a node, or 0. */
void pmtap_region_open(struct pmtap_thread *thread, pmtap_id name, uint32_t context);

/* What is read first at an end, so that the rest of pmtap's work stays out of the region. */
struct pmtap_ending_reading {
    uint64_t ticks;
    uint8_t readers;
    uint64_t columns[PMTAP_COLUMN_LIMIT];
};
void pmtap_region_stop(const struct pmtap_thread *thread, struct pmtap_ending_reading *reading);
void pmtap_region_close(struct pmtap_thread *thread, pmtap_id name,
                        const struct pmtap_ending_reading *reading);

/* Ends all that is open, as unfinished. */
void pmtap_regions_abandon(struct pmtap_thread *thread);

/* Names the innermost open call, or gives 0. The thread may be another. */
uint64_t pmtap_region_token(const struct pmtap_thread *thread);

/* Ticks per 1,000 pairs, measured on scratch objects. */
uint64_t pmtap_region_cost(bool is_shown);

#endif
