#include "arena.h"

enum { LINE = 64, LARGEST_PAGE = 65536, BLOCK_SIZE_MIN = 256, BLOCK_LIMIT = 1 << 22 };

static bool are_possible(const struct pmtap_sizes *sizes)
{
    return sizes->names <= PMTAP_ID_LIMIT - pmtap_catalog_id_limit(0) && sizes->threads &&
           sizes->threads <= PMTAP_THREAD_LIMIT && sizes->paths <= PMTAP_NODE_LIMIT / 2 &&
           sizes->columns <= PMTAP_COLUMN_LIMIT && sizes->blocks <= BLOCK_LIMIT &&
           sizes->block_size >= BLOCK_SIZE_MIN && sizes->block_size <= PMTAP_BLOCK_SIZE_MAX &&
           sizes->block_size % LINE == 0 && sizes->file_bytes <= PMTAP_PROFILE_CHUNK_LIMIT / 4;
}

static void *place(struct pmtap_arena *arena, size_t count, size_t size)
{
    size_t offset = arena->size;
    arena->size += pmtap_round_up(count * size, LINE);
    return arena->header ? (uint8_t *)arena->header + offset : NULL;
}

bool pmtap_arena_lay_out(struct pmtap_arena *arena, const struct pmtap_sizes *sizes, void *memory)
{
    *arena = (struct pmtap_arena){.header = memory, .sizes = *sizes};
    sizes = &arena->sizes;
    if (!are_possible(sizes))
        return false;
    struct pmtap_shelf *shelf = &arena->shelf;
    shelf->id_limit = pmtap_catalog_id_limit(sizes->names);
    shelf->text_size = pmtap_catalog_text_size(sizes->names);
    arena->node_limit = 1 + sizes->paths + pmtap_other_limit(sizes);
    arena->node_size = (uint32_t)pmtap_round_up(
        sizeof(struct pmtap_node) + 2 * sizeof(uint64_t) * sizes->columns, LINE);
    arena->link_count = arena->node_limit + shelf->id_limit;

    place(arena, 1, sizeof *arena->header);
    shelf->offsets = place(arena, shelf->id_limit, sizeof *shelf->offsets);
    shelf->text = place(arena, shelf->text_size, 1);
    arena->threads = place(arena, sizes->threads, sizeof *arena->threads);
    arena->nodes = place(arena, arena->node_limit, arena->node_size);
    arena->links = place(arena, arena->link_count, sizeof(void *));
    arena->blocks = place(arena, sizes->blocks, sizeof *arena->blocks);
    arena->files = place(arena, sizes->file_bytes, 1);
    /* The pool may be mapped apart from the totals. */
    arena->totals_size = arena->size = pmtap_round_up(arena->size, LARGEST_PAGE);
    arena->pool = place(arena, sizes->blocks, sizes->block_size);
    return true;
}

uint32_t pmtap_node_end(const struct pmtap_arena *arena)
{
    return (uint32_t)pmtap_min(pmtap_load(&arena->header->nodes_used), arena->node_limit);
}

uint32_t pmtap_thread_end(const struct pmtap_arena *arena)
{
    return (uint32_t)pmtap_min(pmtap_load(&arena->header->threads_used), arena->sizes.threads);
}

uint32_t pmtap_block_words(const struct pmtap_arena *arena, uint32_t index, bool is_sealed)
{
    const struct pmtap_block *block = &arena->blocks[index];
    uint64_t bytes;
    if (is_sealed) {
        bytes = (uint64_t)block->used * sizeof(uint64_t);
    } else {
        /* Pairs with the release of each record. The cursor may have moved to another block. */
        uintptr_t cursor = (uintptr_t)pmtap_acquire(&arena->threads[block->slot].cursor);
        size_t offset =
            (size_t)((uint8_t *)pmtap_block_data(arena, index) - (uint8_t *)arena->header);
        bytes = cursor - arena->header->address - offset;
    }
    /* The last word stays empty, so that the end of one block is not the start of the next. */
    return bytes < arena->sizes.block_size ? (uint32_t)(bytes / sizeof(uint64_t)) : 0;
}

uint64_t pmtap_loss_total(const struct pmtap_arena *arena, enum pmtap_loss kind)
{
    uint64_t count = pmtap_load(&arena->header->losses[kind]);
    for (uint32_t slot = 0, end = pmtap_thread_end(arena); slot < end; slot++)
        count += pmtap_load(&arena->threads[slot].losses[kind]);
    return count;
}
