#include "reader/salvage.h"

#include "drain.h"
#include "reader/memory.h"
#include "reader/profile.h"
#include "reader/salvage_balance.h"
#include "reader/salvage_check.h"
#include "reader/salvage_repair.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static uint64_t last_known_ticks(const struct pmtap_arena *arena)
{
    const struct pmtap_arena_header *header = arena->header;
    uint64_t ticks = pmtap_max(header->latest[header->latest_number & 1].ticks, header->end_ticks);
    ticks = pmtap_max(ticks, header->steps.last_end);
    for (size_t edge = 0; edge < PMTAP_WINDOW_EDGES; edge++)
        ticks = pmtap_max(ticks, header->window_ticks[edge]);
    for (uint32_t slot = 0; slot < pmtap_thread_end(arena); slot++)
        ticks = pmtap_max(ticks, arena->threads[slot].drained_ticks);
    for (uint32_t index = 1; index < pmtap_node_end(arena); index++) {
        const struct pmtap_node *node = pmtap_node_at(arena, index);
        if (node->kind == PMTAP_NODE_REGION)
            ticks = pmtap_max(ticks, pmtap_node_last_edge(node));
        else if (node->kind == PMTAP_NODE_GAUGE || node->kind == PMTAP_NODE_SPAN)
            ticks = pmtap_max(ticks, node->tally.last_time);
    }
    return ticks;
}

/* The arena is about to be removed, so a recording that no reader takes would lose it all. */
static bool is_readable(const struct pmtap_arena *arena, uint8_t *scratch)
{
    const size_t lead = sizeof(struct pmtap_chunk_header);
    size_t length = pmtap_profile_encode(arena, &(struct pmtap_profile_facts){0}, scratch) - lead;
    struct profile profile;
    bool is_good =
        profile_parse(&profile, memcpy(allocate(length, 1), scratch + lead, length), length);
    profile_free(&profile);
    return is_good;
}

/* What follows a discarded part could not be joined to the process's own file. */
static int save_timeline(struct pmtap_drain *drain)
{
    const uint64_t *losses = drain->arena->header->losses;
    bool has_ended = losses[PMTAP_LOSS_OUTPUT_REGIONS] || losses[PMTAP_LOSS_OUTPUT_RECORDS];
    pmtap_drain_rewind(drain);
    pmtap_drain_timeline(drain, PMTAP_DRAIN_OPEN_BLOCKS | (has_ended ? PMTAP_DRAIN_DISCARD : 0));
    if (has_ended)
        salvage_balance_discarded(drain->arena);
    else
        salvage_balance_written(drain->arena);
    return drain->timeline_error;
}

int pmtap_salvage(void *copy, size_t size, const struct source *own_file,
                  struct pmtap_output output)
{
    struct pmtap_arena arena;
    if (!salvage_lay_out(&arena, copy, size) || !salvage_check_nodes(&arena))
        return EBADMSG;
    bool has_timeline = salvage_chain_blocks(&arena) && size >= arena.size;
    if (has_timeline)
        salvage_repair_edges(&arena);
    salvage_repair_totals(&arena);
    uint64_t end_ticks = last_known_ticks(&arena);

    arena.header->waiters = 0;
    output.recording = arena.header->recording;
    struct pmtap_drain drain = {.arena = &arena,
                                .output = output,
                                .scratch = allocate(pmtap_drain_scratch_size(&arena), 1),
                                .timeline_limit = UINT64_MAX};
    int error = 0;
    if (!is_readable(&arena, drain.scratch))
        error = EBADMSG;
    else if (has_timeline)
        error = save_timeline(&drain);
    else
        salvage_balance_missing(&arena, own_file);
    if (!error)
        error = pmtap_drain_profile(&drain, PMTAP_ENDING_RECOVERED, end_ticks);
    free(drain.scratch);
    return error;
}
