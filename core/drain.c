#include "drain.h"

#include <errno.h>

#include "chunk.h"
#include "encode.h"
#include "pool.h"

enum { BATCH_BYTES = 64 << 10 };

size_t pmtap_drain_scratch_size(const struct pmtap_arena *arena)
{
    return pmtap_max(pmtap_profile_bound(arena),
                     BATCH_BYTES + pmtap_chunk_bound(arena->sizes.block_size));
}

static void clear_batch(struct pmtap_drain *drain)
{
    drain->batch_length = drain->batch_count = 0;
    drain->batch_regions = drain->batch_others = 0;
}

/* The block's state, and its thread, if it has one. */
static struct pmtap_thread *owner_of(const struct pmtap_arena *arena, uint32_t index,
                                     uint32_t *state)
{
    const struct pmtap_block *block = &arena->blocks[index];
    *state = pmtap_acquire(&block->state);
    return *state != PMTAP_BLOCK_FREE && block->slot < arena->sizes.threads
               ? &arena->threads[block->slot]
               : NULL;
}

void pmtap_drain_rewind(struct pmtap_drain *drain)
{
    const struct pmtap_arena *arena = drain->arena;
    clear_batch(drain);
    for (uint32_t index = 0, state; index < arena->sizes.blocks; index++) {
        struct pmtap_thread *thread = owner_of(arena, index, &state);
        if (thread) {
            thread->blocks_drained = pmtap_min(thread->blocks_drained, arena->blocks[index].number);
            thread->drained_ticks = 0;
        }
    }
}

static void release_batch(struct pmtap_drain *drain)
{
    const struct pmtap_arena *arena = drain->arena;
    for (uint32_t i = 0; i < drain->batch_count; i++) {
        if (drain->batch[i].is_sealed)
            pmtap_pool_give(arena, drain->batch[i].index);
        else
            arena->blocks[drain->batch[i].index].drained = drain->batch[i].words;
    }
    clear_batch(drain);
    pmtap_fetch_add(&arena->header->releases, 1);
    if (__atomic_load_n(&arena->header->waiters, __ATOMIC_SEQ_CST))
        pmtap_wake(&arena->header->releases);
}

static int append_timeline(struct pmtap_drain *drain, const void *bytes, size_t length)
{
    int error = pmtap_output_open(&drain->output);
    if (!error && drain->output.length + length > drain->timeline_limit)
        error = EFBIG;
    return error ? error : pmtap_output_append(&drain->output, bytes, length);
}

static bool write_batch(struct pmtap_drain *drain, unsigned flags)
{
    struct pmtap_arena_header *header = drain->arena->header;
    if (!drain->batch_count)
        return true;
    if (flags & PMTAP_DRAIN_DISCARD) {
        pmtap_fetch_add(&header->losses[PMTAP_LOSS_OUTPUT_REGIONS], drain->batch_regions);
        pmtap_fetch_add(&header->losses[PMTAP_LOSS_OUTPUT_RECORDS], drain->batch_others);
    } else {
        drain->timeline_error = append_timeline(drain, drain->scratch, drain->batch_length);
        if (drain->timeline_error) {
            pmtap_drain_rewind(drain);
            return false;
        }
        header->regions_written += drain->batch_regions;
        drain->owes_clock = true;
    }
    release_batch(drain);
    return true;
}

static bool add_to_batch(struct pmtap_drain *drain, struct pmtap_thread *thread, uint32_t index,
                         bool is_sealed, unsigned flags)
{
    const struct pmtap_arena *arena = drain->arena;
    uint32_t words = pmtap_block_words(arena, index, is_sealed);
    if (!is_sealed && words <= arena->blocks[index].drained)
        return true;
    struct pmtap_chunk_summary chunk =
        pmtap_chunk_encode(arena, index, words, is_sealed, &thread->drained_ticks,
                           drain->scratch + drain->batch_length);
    thread->blocks_drained += is_sealed;
    drain->latest_ticks = pmtap_max(drain->latest_ticks, thread->drained_ticks);
    drain->batch[drain->batch_count].index = index;
    drain->batch[drain->batch_count].words = words;
    drain->batch[drain->batch_count++].is_sealed = is_sealed;
    drain->batch_length += chunk.length;
    drain->batch_regions += chunk.regions;
    drain->batch_others += chunk.others;

    /* Near the limit, chunks go one by one so that as many as possible fit. */
    bool is_near_limit = drain->output.length + 2 * (uint64_t)BATCH_BYTES > drain->timeline_limit;
    if (drain->batch_count < PMTAP_BATCH_BLOCKS && drain->batch_length < BATCH_BYTES &&
        !is_near_limit)
        return true;
    return write_batch(drain, flags);
}

/* Drains the block if it is its slot's oldest, then those that follow it. Threads that go on
 * recording cannot keep this going: it stops after one pool's worth. */
static bool drain_chain(struct pmtap_drain *drain, uint32_t index, unsigned flags)
{
    const struct pmtap_arena *arena = drain->arena;
    const struct pmtap_thread *first = NULL;
    for (uint32_t left = arena->sizes.blocks, state; left && index < arena->sizes.blocks; left--) {
        struct pmtap_thread *thread = owner_of(arena, index, &state);
        const struct pmtap_block *block = &arena->blocks[index];
        if (!thread || (first && thread != first) || block->number != thread->blocks_drained ||
            state != PMTAP_BLOCK_SEALED)
            break;
        first = thread;
        uint32_t successor = pmtap_load(&block->successor) - 1;
        if (!add_to_batch(drain, thread, index, true, flags))
            return false;
        index = successor;
    }
    return true;
}

/* Whether the block is next in its slot, and was begun before this pass. */
static bool is_behind(const struct pmtap_arena *arena, uint32_t index)
{
    uint32_t state;
    const struct pmtap_thread *thread = owner_of(arena, index, &state);
    return thread && state == PMTAP_BLOCK_SEALED &&
           arena->blocks[index].number == thread->blocks_drained &&
           thread->blocks_drained < thread->drain_mark;
}

void pmtap_drain_timeline(struct pmtap_drain *drain, unsigned flags)
{
    const struct pmtap_arena *arena = drain->arena;
    if (drain->timeline_error && !(flags & PMTAP_DRAIN_DISCARD))
        return;
    for (uint32_t slot = 0, end = pmtap_thread_end(arena); slot < end; slot++)
        arena->threads[slot].drain_mark = pmtap_load(&arena->threads[slot].blocks_begun);
    /* A second pass is needed only where a hint at a successor was overwritten. */
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t index = 0; index < arena->sizes.blocks; index++) {
            if (!is_behind(arena, index))
                continue;
            if (!drain_chain(drain, index, flags))
                return;
            has_moved = true;
        }
    }
    for (uint32_t index = 0, state; flags & PMTAP_DRAIN_OPEN_BLOCKS && index < arena->sizes.blocks;
         index++) {
        struct pmtap_thread *thread = owner_of(arena, index, &state);
        if (thread && arena->blocks[index].number == thread->blocks_drained &&
            !add_to_batch(drain, thread, index, state == PMTAP_BLOCK_SEALED, flags))
            return;
    }
    write_batch(drain, flags);
}

static void write_clock(struct pmtap_drain *drain)
{
    const struct pmtap_arena_header *header = drain->arena->header;
    struct pmtap_clock_pair pair = header->latest[header->latest_number & 1];
    struct pmtap_chunk_header chunk = {
        .type = PMTAP_CHUNK_CLOCK, .sequence = header->latest_number, .time_base = pair.ticks};
    uint8_t *payload = drain->scratch + sizeof chunk;
    chunk.length = (uint32_t)(pmtap_put(payload, pair.ns) - payload);
    pmtap_chunk_seal(&chunk, payload);
    memcpy(drain->scratch, &chunk, sizeof chunk);
    /* The profile has a pair too, so this one may fail. */
    append_timeline(drain, drain->scratch, sizeof chunk + chunk.length);
    drain->owes_clock = false;
}

int pmtap_drain_profile(struct pmtap_drain *drain, enum pmtap_ending ending, uint64_t end_ticks)
{
    int error = pmtap_output_open(&drain->output);
    if (error)
        return error;
    if (drain->owes_clock)
        write_clock(drain);
    bool is_final = ending != PMTAP_ENDING_CHECKPOINT;
    struct pmtap_profile_facts facts = {ending, pmtap_max(end_ticks, drain->latest_ticks),
                                        drain->output.length};
    size_t length = pmtap_profile_encode(drain->arena, &facts, drain->scratch);
    return pmtap_output_profile(&drain->output, drain->scratch, length, is_final);
}
