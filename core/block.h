/* A thread's current block of the timeline: finding room in it, or moving on to another. */
#ifndef PMTAP_BLOCK_H
#define PMTAP_BLOCK_H

#include "recorder.h"

/* Moves to a block with that much room. If there is none, the thread keeps the one that holds the
 * room for its open regions' ends. */
bool pmtap_block_switch(struct pmtap_thread *thread, size_t bytes);

/* Hands the block to the drain. No region may be open on the timeline. */
void pmtap_block_finish(struct pmtap_thread *thread);

static inline bool pmtap_block_make_room(struct pmtap_thread *thread, size_t bytes)
{
    return thread->room >= (int64_t)bytes || pmtap_block_switch(thread, bytes);
}

/* The first word of a begin. */
static inline uint64_t pmtap_begin_head(const struct pmtap_node *node, bool is_clipped)
{
    return node->begin_word | (is_clipped ? PMTAP_EVENT_CLIPPED_BEGIN << 1 : 0);
}

#endif
