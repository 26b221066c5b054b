#include "block.h"

#include "message.h"
#include "pool.h"
#include "settings.h"
#include "writer.h"

/* The drain's count of releases, plus one, when a wait last ran out. */
static uint64_t stuck_at;

static uint32_t wait_for_block(const struct pmtap_arena *arena)
{
    uint64_t deadline_ns = 0, last_releases = UINT64_MAX;
    while (pmtap_acquire(&pmtap_gate.admits_backends)) {
        /* With the drain's count of waiters, this makes sure that no release goes unseen. */
        uint32_t releases = __atomic_load_n(&arena->header->releases, __ATOMIC_SEQ_CST);
        uint32_t block = pmtap_pool_take(arena);
        if (block)
            return block;
        if (releases != last_releases)
            deadline_ns = pmtap_now_ns() + pmtap_settings.io_timeout;
        last_releases = releases;
        pmtap_writer_make_space(deadline_ns);
        if (!pmtap_wait(&arena->header->releases, releases, deadline_ns)) {
            pmtap_store(&stuck_at, (uint64_t)releases + 1);
            pmtap_warn(PMTAP_E_BUSY, "the output has taken nothing for io_timeout, so the timeline "
                                     "drops what does not fit until it does");
            break;
        }
    }
    return 0;
}

static uint32_t take_block(struct pmtap_thread *thread)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint32_t block = pmtap_pool_take(arena);
    if (block || !pmtap_recorder.waits_when_full ||
        pmtap_load(&stuck_at) == (uint64_t)pmtap_load(&arena->header->releases) + 1)
        return block;
    uint64_t start = pmtap_ticks();
    pmtap_fetch_add(&arena->header->waiters, 1);
    block = wait_for_block(arena);
    pmtap_fetch_add(&arena->header->waiters, UINT32_MAX);
    uint64_t ticks = pmtap_elapsed(start, pmtap_ticks());
    thread->unnoted_stall += ticks;
    pmtap_count_loss(thread, PMTAP_LOSS_STALLS, 1);
    pmtap_count_loss(thread, PMTAP_LOSS_STALL_TICKS, ticks);
    return block;
}

static void seal(struct pmtap_thread *thread)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint32_t index = thread->block - 1;
    if (thread->cursor)
        pmtap_pool_seal(arena, index, (uint32_t)(thread->cursor - pmtap_block_data(arena, index)));
}

static void wake_drain_if_due(void)
{
    if (pmtap_pool_claim_wake(&pmtap_recorder.arena))
        pmtap_writer_nudge();
}

static void list_open_regions(const struct pmtap_thread *thread, uint64_t *end)
{
    for (const struct pmtap_node *node = thread->current; node; node = node->up) {
        if (node->showing != PMTAP_SHOWN)
            continue;
        uint64_t start = pmtap_node_last_edge(node);
        *--end = pmtap_max(start, thread->window_start);
        *--end = pmtap_begin_head(node, start < thread->window_start);
    }
}

bool pmtap_block_switch(struct pmtap_thread *thread, size_t bytes)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    if (!pmtap_recorder.waits_when_full && !pmtap_load(&arena->header->free_blocks)) {
        wake_drain_if_due();
        return false;
    }
    uint32_t depth = 0;
    for (const struct pmtap_node *node = thread->current; node; node = node->up)
        depth += node->showing == PMTAP_SHOWN;
    int64_t room = arena->sizes.block_size - PMTAP_END_BYTES - (int64_t)depth * PMTAP_PAIR_BYTES;
    uint32_t next = room >= (int64_t)bytes ? take_block(thread) : 0;
    if (!next)
        return false;

    struct pmtap_block *block = &arena->blocks[next - 1];
    uint64_t *cursor = pmtap_block_data(arena, next - 1) + 2 * (size_t)depth;
    for (size_t offset = 0; offset <= PMTAP_PREFETCH_BYTES; offset += 64)
        pmtap_block_prefetch(cursor, offset);
    list_open_regions(thread, cursor);
    block->number = thread->blocks_begun;
    block->slot = thread->index;
    block->tid = thread->tid;
    block->depth = depth;
    block->drained = 2 * depth;
    /* In this order, the drain and recovery find every record whenever they look. */
    pmtap_release(&block->state, PMTAP_BLOCK_OPEN);
    pmtap_bump(&thread->blocks_begun, 1);
    if (thread->block)
        pmtap_store(&arena->blocks[thread->block - 1].successor, next);
    seal(thread);
    thread->block = next;
    thread->room = room;
    pmtap_release(&thread->cursor, cursor);
    wake_drain_if_due();
    return true;
}

void pmtap_block_finish(struct pmtap_thread *thread)
{
    seal(thread);
    thread->room = 0;
    pmtap_release(&thread->cursor, NULL);
    wake_drain_if_due();
}
