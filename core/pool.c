#include "pool.h"

/* Counting changes keeps a stale swap from succeeding. */
static uint64_t with_first(uint64_t list, uint32_t first)
{
    return ((list >> 32) + 1) << 32 | first;
}

void pmtap_pool_init(const struct pmtap_arena *arena)
{
    uint32_t count = arena->sizes.blocks;
    for (uint32_t index = 0; index + 1 < count; index++)
        arena->blocks[index].next_free = index + 2;
    arena->header->free_list = count ? 1 : 0;
    arena->header->free_blocks = count;
}

uint32_t pmtap_pool_take(const struct pmtap_arena *arena)
{
    uint64_t list = pmtap_acquire(&arena->header->free_list);
    for (uint32_t first; (first = (uint32_t)list);) {
        uint32_t next = pmtap_load(&arena->blocks[first - 1].next_free);
        if (pmtap_swap_if(&arena->header->free_list, &list, with_first(list, next))) {
            pmtap_fetch_add(&arena->header->free_blocks, UINT32_MAX);
            return first;
        }
    }
    return 0;
}

void pmtap_pool_give(const struct pmtap_arena *arena, uint32_t index)
{
    struct pmtap_block *block = &arena->blocks[index];
    pmtap_store(&block->state, PMTAP_BLOCK_FREE);
    pmtap_fetch_add(&arena->header->sealed_blocks, UINT32_MAX);
    pmtap_fetch_add(&arena->header->free_blocks, 1);
    uint64_t list = pmtap_load(&arena->header->free_list);
    do {
        pmtap_store(&block->next_free, (uint32_t)list);
    } while (!pmtap_swap_if(&arena->header->free_list, &list, with_first(list, index + 1)));
}

void pmtap_pool_seal(const struct pmtap_arena *arena, uint32_t index, uint32_t words)
{
    arena->blocks[index].used = words;
    pmtap_fetch_add(&arena->header->sealed_blocks, 1);
    /* Pairs with the drain's acquire: it sees every record of a sealed block. */
    pmtap_release(&arena->blocks[index].state, PMTAP_BLOCK_SEALED);
}

bool pmtap_pool_claim_wake(const struct pmtap_arena *arena)
{
    struct pmtap_arena_header *header = arena->header;
    uint32_t sealed = pmtap_load(&header->sealed_blocks);
    return sealed && sealed >= pmtap_load(&header->free_blocks) &&
           !pmtap_load(&header->needs_drain) && !pmtap_exchange(&header->needs_drain, true);
}
