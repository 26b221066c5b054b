#include "reader/salvage_check.h"

#include "reader/memory.h"

#include <stdlib.h>

bool salvage_lay_out(struct pmtap_arena *arena, void *copy, size_t size)
{
    const struct pmtap_arena_header *header = copy;
    return size >= sizeof *header && header->magic == PMTAP_ARENA_MAGIC &&
           header->version == PMTAP_ARENA_VERSION &&
           pmtap_arena_lay_out(arena, &header->sizes, NULL) && size >= arena->totals_size &&
           pmtap_arena_lay_out(arena, &header->sizes, copy);
}

struct pmtap_node *salvage_region(const struct pmtap_arena *arena, uint64_t index, uint32_t slot)
{
    if (!index || index >= pmtap_node_end(arena))
        return NULL;
    struct pmtap_node *node = pmtap_node_at(arena, (uint32_t)index);
    return node->kind == PMTAP_NODE_REGION && node->slot == slot ? node : NULL;
}

/* A backend's tallies may hang from another thread's region. */
static bool can_hang_from(const struct pmtap_node *node, const struct pmtap_node *up)
{
    if (node->kind == PMTAP_NODE_VALUE)
        return up->kind == PMTAP_NODE_ACTIVITY;
    return up->kind == PMTAP_NODE_REGION &&
           (node->kind == PMTAP_NODE_ACTIVITY || up->slot == node->slot);
}

static bool is_possible(const struct pmtap_arena *arena, uint32_t index)
{
    const struct pmtap_node *node = pmtap_node_at(arena, index);
    if (node->kind > PMTAP_NODE_BYTES_IN || node->slot >= pmtap_thread_end(arena) ||
        node->up_index >= index)
        return false;
    if (node->up_index && !can_hang_from(node, pmtap_node_at(arena, node->up_index)))
        return false;
    return node->kind != PMTAP_NODE_REGION ||
           (node->name < arena->shelf.id_limit && node->detail < index);
}

bool salvage_check_nodes(const struct pmtap_arena *arena)
{
    for (uint32_t index = 1; index < pmtap_node_end(arena); index++)
        if (pmtap_node_at(arena, index)->kind >= PMTAP_NODE_REGION && !is_possible(arena, index))
            return false;
    return true;
}

static int in_stream_order(const void *a, const void *b)
{
    const struct pmtap_block *left = *(struct pmtap_block *const *)a;
    const struct pmtap_block *right = *(struct pmtap_block *const *)b;
    return left->slot != right->slot ? ORDER(left->slot, right->slot)
                                     : ORDER(left->number, right->number);
}

static bool can_follow(const struct pmtap_arena *arena, const struct pmtap_block *block,
                       const struct pmtap_block *before)
{
    bool is_sealed = block->state == PMTAP_BLOCK_SEALED;
    if (block->slot >= pmtap_thread_end(arena) || block->number == UINT64_MAX ||
        (!is_sealed && block->state != PMTAP_BLOCK_OPEN) ||
        (is_sealed && block->used >= arena->sizes.block_size / sizeof(uint64_t)))
        return false;
    return !before || block->number == before->number + 1;
}

/* With exact hints the drain needs one pass; damaged ones could make it take one for each block. */
bool salvage_chain_blocks(const struct pmtap_arena *arena)
{
    struct pmtap_block **used = allocate(arena->sizes.blocks, sizeof(struct pmtap_block *));
    size_t count = 0;
    for (uint32_t index = 0; index < arena->sizes.blocks; index++)
        if (arena->blocks[index].state != PMTAP_BLOCK_FREE)
            used[count++] = &arena->blocks[index];
    array_sort(used, count, sizeof(struct pmtap_block *), in_stream_order);

    bool is_whole = true;
    struct pmtap_block *last = NULL;
    for (size_t i = 0; i < count; i++) {
        struct pmtap_block *block = used[i];
        struct pmtap_block *before = last && last->slot == block->slot ? last : NULL;
        if (!can_follow(arena, block, before)) {
            block->state = PMTAP_BLOCK_FREE;
            is_whole = false;
            continue;
        }
        struct pmtap_thread *thread = &arena->threads[block->slot];
        if (before)
            before->successor = (uint32_t)(block - arena->blocks) + 1;
        else
            thread->blocks_drained = block->number;
        thread->blocks_begun = block->number + 1;
        block->successor = 0;
        last = block;
    }
    free(used);
    return is_whole;
}
