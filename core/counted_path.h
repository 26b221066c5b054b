/* The fast path's twin for a thread with counters. They are read outside the clock, so that a
 * region's time leaves the reads out. */
#ifndef PMTAP_COUNTED_PATH_H
#define PMTAP_COUNTED_PATH_H

#include "counters.h"
#include "fast_path.h"

PMTAP_INLINE bool pmtap_is_counted(void)
{
    return pmtap_load(&pmtap_local.counted_epoch) == pmtap_load(&pmtap_gate.epoch) &&
           pmtap_load(&pmtap_local.epoch) == PMTAP_EPOCH_GENERAL;
}

/* Only if pmtap_is_counted. These do nothing and return false if the general path is needed. */
PMTAP_INLINE bool pmtap_counted_begin(pmtap_id name)
{
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    struct pmtap_thread *thread = pmtap_local.thread;
    struct pmtap_node *node = pmtap_fast_child(thread, name);
    if (pmtap_likely(node)) {
        int saved_errno = *pmtap_local.errno_address;
        node->readers = pmtap_counters_read_inline(thread, pmtap_node_begin_columns(node));
        pmtap_open_call(thread, node, pmtap_counter_ticks(), node->showing == PMTAP_SHOWN);
        *pmtap_local.errno_address = saved_errno;
    }
    pmtap_set_epoch(PMTAP_EPOCH_GENERAL);
    return node;
}

PMTAP_INLINE bool pmtap_counted_end(pmtap_id name, uint64_t columns[PMTAP_COLUMN_LIMIT])
{
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    struct pmtap_thread *thread = pmtap_local.thread;
    struct pmtap_node *node = thread->current;
    bool is_innermost = node->end_match == name;
    if (pmtap_likely(is_innermost)) {
        int saved_errno = *pmtap_local.errno_address;
        uint64_t ticks = pmtap_counter_ticks();
        pmtap_counters_add(node, columns, pmtap_counters_read_inline(thread, columns));
        pmtap_close_call(thread, node, ticks, PMTAP_RAW_END, node->showing == PMTAP_SHOWN);
        *pmtap_local.errno_address = saved_errno;
    }
    pmtap_set_epoch(PMTAP_EPOCH_GENERAL);
    return is_innermost;
}

#endif
