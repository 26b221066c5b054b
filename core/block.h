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

/* The drain has read a block on another CPU, and getting each line back would stall its first
 * store. */
#define PMTAP_PREFETCH_BYTES 512

PMTAP_INLINE void pmtap_block_prefetch(const void *base, size_t offset)
{
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"((uintptr_t)base + offset));
#else
    __builtin_prefetch((const void *)((uintptr_t)base + offset), 1);
#endif
}

/* The first word of a begin. */
static inline uint64_t pmtap_begin_head(const struct pmtap_node *node, bool is_clipped)
{
    return node->begin_word | (is_clipped ? PMTAP_EVENT_CLIPPED_BEGIN << 1 : 0);
}

#endif
