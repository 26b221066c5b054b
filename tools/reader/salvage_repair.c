#include "reader/salvage_repair.h"

#include "reader/salvage_check.h"

enum { CLIPPED_HEAD = PMTAP_EVENT_CLIPPED_BEGIN << 1 };

/* The begins that a block leaves open, outermost first. */
struct open_begins {
    uint32_t depth;
    const uint64_t *records[PMTAP_DEPTH_LIMIT];
};

static bool is_begin(uint64_t head)
{
    return ((uint32_t)head & ~(uint32_t)CLIPPED_HEAD) == 0;
}

static bool is_open(const struct pmtap_node *node)
{
    return node->edges % 2;
}

/* False if the records do not end at `end`, or do not nest. */
static bool find_open(struct open_begins *open, const uint64_t *next, const uint64_t *end)
{
    for (open->depth = 0; next < end; next += pmtap_record_words(*next)) {
        if (pmtap_record_words(*next) > (size_t)(end - next))
            return false;
        if (*next & PMTAP_RAW_END && !open->depth--)
            return false;
        if (is_begin(*next) && open->depth == PMTAP_DEPTH_LIMIT)
            return false;
        if (is_begin(*next))
            open->records[open->depth++] = next;
    }
    return true;
}

static uint64_t address_of(const struct pmtap_arena *arena, const void *part)
{
    return arena->header->address + (uint64_t)((const uint8_t *)part - (uint8_t *)arena->header);
}

static void advance_cursor(struct pmtap_thread *thread, size_t bytes)
{
    thread->cursor = (uint64_t *)((uintptr_t)thread->cursor + bytes);
}

/* What lies past the cursor may be from the block's earlier use, so the node has to agree. */
static bool finish_end(const struct pmtap_arena *arena, uint32_t slot, const uint64_t *begin,
                       uint64_t record)
{
    struct pmtap_node *node = salvage_region(arena, begin[0] >> 32, slot);
    if (!node || !(record & PMTAP_RAW_END) || (record ^ pmtap_node_last_edge(node) << 3) >> 3)
        return false;
    if (is_open(node) && pmtap_node_last_edge(node) <= begin[1])
        return false;
    node->edges += is_open(node);
    advance_cursor(&arena->threads[slot], PMTAP_END_BYTES);
    return true;
}

static void finish_begin(const struct pmtap_arena *arena, uint32_t slot,
                         const struct open_begins *open, const uint64_t *record)
{
    struct pmtap_thread *thread = &arena->threads[slot];
    const struct pmtap_node *node = salvage_region(arena, record[0] >> 32, slot);
    if (!is_begin(record[0]) || !node || !is_open(node) || node->showing != PMTAP_SHOWN ||
        record[1] != pmtap_max(pmtap_node_last_edge(node), thread->window_start))
        return;
    for (uint32_t level = 0; level < open->depth; level++)
        if (open->records[level][0] >> 32 == record[0] >> 32)
            return;
    advance_cursor(thread, PMTAP_HEAD_BYTES);
}

static void repair_block(const struct pmtap_arena *arena, uint32_t index)
{
    uint32_t slot = arena->blocks[index].slot;
    const uint64_t *data = pmtap_block_data(arena, index);
    const uint64_t *cursor = data + pmtap_block_words(arena, index, false);
    size_t words_left = arena->sizes.block_size / sizeof *data - (size_t)(cursor - data);
    struct open_begins open;
    if ((uintptr_t)arena->threads[slot].cursor != address_of(arena, cursor) ||
        !find_open(&open, data, cursor))
        return;
    const uint64_t *innermost = open.depth ? open.records[open.depth - 1] : NULL;
    if (innermost && finish_end(arena, slot, innermost, *cursor)) {
        /* This is counted only after the cursor has moved. */
        if ((*cursor & 7) == PMTAP_RAW_UNFINISHED_END)
            pmtap_node_at(arena, (uint32_t)(*innermost >> 32))->region.unfinished++;
    } else if (words_left > PMTAP_HEAD_BYTES / sizeof *data) {
        finish_begin(arena, slot, &open, cursor);
    }
}

void salvage_repair_edges(const struct pmtap_arena *arena)
{
    for (uint32_t index = 0; index < arena->sizes.blocks; index++)
        if (arena->blocks[index].state == PMTAP_BLOCK_OPEN)
            repair_block(arena, index);
}

static void redo_drop(const struct pmtap_arena *arena, uint32_t slot)
{
    struct pmtap_thread *thread = &arena->threads[slot];
    const struct pmtap_node *node = salvage_region(arena, thread->redo.node, slot);
    uint64_t *drops = &thread->losses[PMTAP_LOSS_BUFFER_REGIONS];
    if (!node || node->edges != thread->redo.edges || *drops + 1 != thread->redo.drops)
        return;
    ++*drops;
    thread->last_drop = pmtap_node_last_edge(node);
    if (!thread->unnoted_drops++)
        thread->first_drop = thread->last_drop;
}

/* A thread notes that it has passed a window's edge last of all. */
static bool is_at_window_edge(const struct pmtap_thread *thread)
{
    return (thread->window_start != 0) != thread->window_edges % 2;
}

void salvage_repair_totals(const struct pmtap_arena *arena)
{
    for (uint32_t index = 1; index < pmtap_node_end(arena); index++) {
        struct pmtap_node *node = pmtap_node_at(arena, index);
        if (node->kind > PMTAP_NODE_REGION)
            node->edges -= is_open(node);
        if (node->kind != PMTAP_NODE_REGION || !is_open(node) || node->showing != PMTAP_HIDDEN)
            continue;
        const struct pmtap_thread *thread = &arena->threads[node->slot];
        if (is_at_window_edge(thread) && thread->window_start && !thread->unnoted_drops)
            node->showing = PMTAP_DEFERRED;
    }
    for (uint32_t slot = 0; slot < pmtap_thread_end(arena); slot++) {
        redo_drop(arena, slot);
        arena->threads[slot].window_edges += is_at_window_edge(&arena->threads[slot]);
    }
}
