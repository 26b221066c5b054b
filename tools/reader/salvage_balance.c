#include "reader/salvage_balance.h"

#include "reader/timeline.h"

struct ledger {
    uint64_t unexplained; /* calls that no thread has counted as left off the timeline */
    uint64_t open, deferred;
    bool has_folded_call;
};

static struct ledger add_up(const struct pmtap_arena *arena)
{
    struct ledger ledger = {0};
    for (uint32_t index = 1; index < pmtap_node_end(arena); index++) {
        const struct pmtap_node *node = pmtap_node_at(arena, index);
        if (node->kind != PMTAP_NODE_REGION)
            continue;
        bool is_open = node->edges % 2;
        ledger.unexplained += node->edges / 2 + is_open;
        ledger.open += is_open;
        ledger.deferred += is_open && node->showing == PMTAP_DEFERRED;
        ledger.has_folded_call |= is_open && node->name == PMTAP_OTHER_ID;
    }
    for (uint32_t slot = 0; slot < pmtap_thread_end(arena); slot++) {
        const uint64_t *losses = arena->threads[slot].losses;
        ledger.unexplained = capped_difference(
            ledger.unexplained,
            losses[PMTAP_LOSS_BUFFER_REGIONS] + losses[PMTAP_LOSS_FOLDED_REGIONS] +
                losses[PMTAP_LOSS_SHORT_REGIONS] + losses[PMTAP_LOSS_UNSHOWN_CALLS]);
    }
    return ledger;
}

/* Outside a window, a call is neither kept nor dropped. */
static bool was_always_in_window(const struct pmtap_arena_header *header)
{
    return header->window_edges == 1 &&
           header->window_ticks[0] - header->start.ticks <= header->startup_ticks;
}

/* A kill can come between a folded or deferred call's fate and the count of it. */
void salvage_balance_written(const struct pmtap_arena *arena)
{
    struct pmtap_arena_header *header = arena->header;
    struct ledger ledger = add_up(arena);
    if (was_always_in_window(header))
        header->losses[ledger.has_folded_call ? PMTAP_LOSS_FOLDED_REGIONS
                                              : PMTAP_LOSS_BUFFER_REGIONS] +=
            capped_difference(ledger.unexplained, header->regions_written + ledger.deferred);
}

/* Blocks are counted before they are freed, so a kill in between has them counted twice. */
void salvage_balance_discarded(const struct pmtap_arena *arena)
{
    struct pmtap_arena_header *header = arena->header;
    struct ledger ledger = add_up(arena);
    uint64_t *lost = &header->losses[PMTAP_LOSS_OUTPUT_REGIONS];
    bool has_node_for_each_call =
        header->others_used < pmtap_other_limit(&arena->sizes) - arena->sizes.threads;
    if (was_always_in_window(header) && has_node_for_each_call)
        *lost = capped_difference(ledger.unexplained, header->regions_written);
    else
        *lost += ledger.deferred;
}

static void count_begin(void *count, struct timeline_thread *thread)
{
    (void)thread;
    ++*(uint64_t *)count;
}

/* The process's own count lacks the write that it was killed in. */
static uint64_t count_regions(const struct source *source)
{
    uint64_t count = 0;
    struct profile none = {.losses[PMTAP_LOSS_OUTPUT_RECORDS] = 1};
    struct timeline_input input = {&none, &(struct timeline_file){.source = *source}, 1};
    timeline_decode(&input, &(struct timeline_visitor){.self = &count, .begin = count_begin});
    return count;
}

static uint64_t undrained_bytes(const struct pmtap_arena *arena)
{
    uint64_t words = 0;
    for (uint32_t index = 0; index < arena->sizes.blocks; index++) {
        const struct pmtap_block *block = &arena->blocks[index];
        if (block->state != PMTAP_BLOCK_FREE)
            words += capped_difference(
                pmtap_block_words(arena, index, block->state == PMTAP_BLOCK_SEALED),
                block->drained);
    }
    return words * sizeof(uint64_t);
}

void salvage_balance_missing(const struct pmtap_arena *arena, const struct source *own_file)
{
    struct pmtap_arena_header *header = arena->header;
    struct ledger ledger = add_up(arena);
    uint64_t *losses = header->losses, bytes = undrained_bytes(arena);
    uint64_t lost = capped_difference(ledger.unexplained,
                                      own_file ? count_regions(own_file) : header->regions_written);
    uint64_t most = losses[PMTAP_LOSS_OUTPUT_REGIONS] + ledger.deferred +
                    (bytes + ledger.open * PMTAP_END_BYTES) / PMTAP_PAIR_BYTES;
    losses[PMTAP_LOSS_OUTPUT_REGIONS] = was_always_in_window(header) ? lost : pmtap_min(lost, most);
    /* At least an end or an event is gone, and a reader must not take the timeline for whole. */
    if (bytes && !losses[PMTAP_LOSS_OUTPUT_REGIONS] && !losses[PMTAP_LOSS_OUTPUT_RECORDS])
        losses[PMTAP_LOSS_OUTPUT_RECORDS] = 1;
}
