/* The backends' callbacks on measured threads. All but the first need `thread->readers` set. */
#ifndef PMTAP_COUNTERS_H
#define PMTAP_COUNTERS_H

#include "recorder.h"

/* Takes private memory for each backend's state in so many slots. */
bool pmtap_counters_reserve(uint32_t slots);

/* At a thread's first region, and when it leaves its slot. */
void pmtap_counters_open(struct pmtap_thread *thread);
void pmtap_counters_close(struct pmtap_thread *thread);

/* Tells the backends of a region's edge, and of a step that they have not seen. */
void pmtap_counters_announce(struct pmtap_thread *thread, bool is_begin, uint64_t token,
                             pmtap_id name);

/* Fills in the columns. Returns a bit for each backend that could. */
uint8_t pmtap_counters_read(const struct pmtap_thread *thread, uint64_t *columns);

/* Adds what was counted since the node's begin. */
void pmtap_counters_add(struct pmtap_node *node, const uint64_t *columns, uint8_t readers);

static inline uint64_t *pmtap_node_begin_columns(const struct pmtap_node *node)
{
    return pmtap_node_columns(node) + pmtap_recorder.arena.sizes.columns;
}

#endif
