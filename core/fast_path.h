/* The begin and end of a region that has been seen before, on a thread without counters.
 *
 * The order of the stores is what recovery relies on. A call begins or ends when `edges` changes.
 * Its record is whole before that, and the cursor passes it afterwards for a begin and at once for
 * an end. So a kill leaves at most one record past the cursor, and its node tells if it counts. */
#ifndef PMTAP_FAST_PATH_H
#define PMTAP_FAST_PATH_H

#include "block.h"
#include "tree.h"

PMTAP_INLINE void pmtap_open_call(struct pmtap_thread *thread, struct pmtap_node *node,
                                  uint64_t ticks, bool is_shown)
{
    uint64_t *record = thread->cursor;
    if (is_shown) {
        pmtap_block_prefetch(record, PMTAP_PREFETCH_BYTES);
        record[0] = node->begin_word;
        record[1] = ticks;
        thread->room -= PMTAP_PAIR_BYTES;
    }
    /* These releases pair with the acquires in pmtap_node_read and pmtap_block_words. */
    pmtap_release(&node->origin, ticks - node->total);
    pmtap_release(&node->edges, node->edges + 1);
    pmtap_release(&thread->current, node);
    if (is_shown)
        pmtap_release(&thread->cursor, record + 2);
}

PMTAP_INLINE void pmtap_close_call(struct pmtap_thread *thread, struct pmtap_node *node,
                                   uint64_t ticks, unsigned raw_end, bool is_shown)
{
    uint64_t *record = thread->cursor;
    if (is_shown)
        *record = ticks << 3 | raw_end;
    pmtap_release(&node->total, ticks - node->origin);
    pmtap_release(&node->edges, node->edges + 1);
    if (is_shown)
        pmtap_release(&thread->cursor, record + 1);
    pmtap_release(&thread->current, node->up);
}

/* Null if the general path is needed. Otherwise the node shows as its last call did. */
PMTAP_INLINE struct pmtap_node *pmtap_fast_child(const struct pmtap_thread *thread, pmtap_id name)
{
    struct pmtap_node *node = pmtap_tree_guess(thread->current, name);
    if (pmtap_unlikely(!node))
        return NULL;
    if (pmtap_likely(node->showing == PMTAP_SHOWN))
        return pmtap_likely(thread->is_showing && thread->room >= PMTAP_PAIR_BYTES) ? node : NULL;
    return pmtap_likely(!thread->is_showing && node->showing == PMTAP_HIDDEN) ? node : NULL;
}

/* These two do nothing and return false if the general path is needed. */
PMTAP_INLINE bool pmtap_fast_begin_on(struct pmtap_thread *thread, pmtap_id name)
{
    struct pmtap_node *node = pmtap_fast_child(thread, name);
    if (pmtap_unlikely(!node))
        return false;
    if (pmtap_likely(node->showing == PMTAP_SHOWN))
        pmtap_open_call(thread, node, pmtap_counter_ticks(), true);
    else
        pmtap_open_call(thread, node, pmtap_counter_ticks(), false);
    return true;
}

PMTAP_INLINE bool pmtap_fast_end_on(struct pmtap_thread *thread, pmtap_id name)
{
    struct pmtap_node *node = thread->current;
    if (pmtap_unlikely(node->end_match != name))
        return false;
    if (pmtap_likely(node->showing == PMTAP_SHOWN))
        pmtap_close_call(thread, node, pmtap_counter_ticks(), PMTAP_RAW_END, true);
    else
        pmtap_close_call(thread, node, pmtap_counter_ticks(), PMTAP_RAW_END, false);
    return true;
}

PMTAP_INLINE bool pmtap_is_fast(void)
{
    return pmtap_load(&pmtap_local.epoch) == pmtap_load(&pmtap_gate.epoch);
}

/* A handle from the application may be any number. */
PMTAP_INLINE bool pmtap_is_in_table(pmtap_id name)
{
    return name < pmtap_recorder.arena.shelf.id_limit;
}

PMTAP_INLINE bool pmtap_fast_edge_of(bool is_begin, pmtap_id name, bool is_trusted)
{
    uint64_t epoch = pmtap_load(&pmtap_local.epoch);
    if (pmtap_unlikely(epoch != pmtap_load(&pmtap_gate.epoch)) ||
        pmtap_unlikely(!is_trusted && !pmtap_is_in_table(name)))
        return false;
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    bool is_done = is_begin ? pmtap_fast_begin_on(pmtap_local.thread, name)
                            : pmtap_fast_end_on(pmtap_local.thread, name);
    pmtap_set_epoch(epoch);
    return is_done;
}

/* `name` must be in the table. It may be 0, which matches nothing. */
PMTAP_INLINE bool pmtap_fast_edge(bool is_begin, pmtap_id name)
{
    return pmtap_fast_edge_of(is_begin, name, true);
}

PMTAP_INLINE bool pmtap_fast_edge_checked(bool is_begin, pmtap_id name)
{
    return pmtap_fast_edge_of(is_begin, name, false);
}

#endif
