#include "timeline.h"

#include "block.h"
#include "encode.h"

/* The most that a begin with its call number takes, and that the two notes take. */
enum { REGION_BYTES = PMTAP_PAIR_BYTES + PMTAP_HEAD_BYTES + 8 };
enum { NOTE_BYTES = 2 * (PMTAP_HEAD_BYTES + 24) };

static size_t event_bytes(const struct pmtap_payload *payload)
{
    size_t length = (size_t)(payload->end - payload->fields) + payload->text_length;
    return PMTAP_HEAD_BYTES + pmtap_round_up(length, sizeof(uint64_t));
}

static void put_event(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                      const struct pmtap_payload *payload)
{
    uint64_t *record = thread->cursor;
    size_t length = (size_t)(payload->end - payload->fields), bytes = event_bytes(payload);
    record[0] = (length + payload->text_length) << 8 | event << 1;
    record[1] = ticks;
    uint8_t *out = pmtap_put_raw((uint8_t *)(record + 2), payload->fields, length);
    if (payload->text_length)
        pmtap_put_raw(out, payload->text, payload->text_length);
    thread->room -= (int64_t)bytes;
    pmtap_release(&thread->cursor, record + bytes / sizeof *record);
}

/* A second number of 0 is left out: readers take missing fields as zero. */
static void put_numbers(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                        uint64_t first, uint64_t second)
{
    uint8_t fields[2 * PMTAP_FIELD_MAX];
    uint8_t *end = pmtap_put(fields, first);
    put_event(thread, event, ticks,
              &(struct pmtap_payload){fields, second ? pmtap_put(end, second) : end, NULL, 0});
}

void pmtap_timeline_write_notes(struct pmtap_thread *thread)
{
    /* A deferred begin, written later, must not come after a record of the present. */
    if (thread->room < NOTE_BYTES + REGION_BYTES || thread->current->showing == PMTAP_DEFERRED)
        return;
    uint64_t now = pmtap_ticks();
    if (thread->unnoted_stall)
        put_numbers(thread, PMTAP_EVENT_STALL, now, thread->unnoted_stall, 0);
    if (thread->unnoted_drops)
        put_numbers(thread, PMTAP_EVENT_LOSS, now, thread->unnoted_drops,
                    pmtap_elapsed(thread->first_drop, now));
    thread->unnoted_stall = 0;
    pmtap_store(&thread->unnoted_drops, 0);
}

enum pmtap_showing pmtap_timeline_admit(struct pmtap_thread *thread)
{
    if (!thread->is_showing)
        return PMTAP_HIDDEN;
    if (pmtap_recorder.min_ticks)
        return PMTAP_DEFERRED;
    if (!pmtap_block_make_room(thread, REGION_BYTES))
        return PMTAP_HIDDEN;
    pmtap_timeline_note(thread);
    return PMTAP_SHOWN;
}

void pmtap_timeline_number_call(struct pmtap_thread *thread, const struct pmtap_node *node,
                                uint64_t ticks)
{
    uint64_t edges =
        thread->has_other && node == thread->current ? 2 * thread->other_token : node->edges + 1;
    if (pmtap_recorder.has_backends)
        put_numbers(thread, PMTAP_EVENT_CALL, ticks,
                    edges / 2 & ((UINT64_C(1) << PMTAP_TOKEN_CALL_BITS) - 1), 0);
}

void pmtap_timeline_count_drop(struct pmtap_thread *thread, uint64_t ticks)
{
    pmtap_bump(&thread->losses[PMTAP_LOSS_BUFFER_REGIONS], 1);
    if (!thread->unnoted_drops)
        pmtap_store(&thread->first_drop, ticks);
    pmtap_store(&thread->last_drop, ticks);
    pmtap_bump(&thread->unnoted_drops, 1);
}

static void reveal_one(struct pmtap_thread *thread, struct pmtap_node *node)
{
    uint64_t start = pmtap_node_last_edge(node), ticks = pmtap_max(start, thread->window_start);
    if (!pmtap_block_make_room(thread, REGION_BYTES)) {
        pmtap_release(&node->showing, PMTAP_HIDDEN);
        pmtap_timeline_count_drop(thread, ticks);
        return;
    }
    uint64_t *record = thread->cursor;
    record[0] = pmtap_begin_head(node, start < ticks);
    record[1] = ticks;
    thread->room -= PMTAP_PAIR_BYTES;
    pmtap_release(&node->showing, PMTAP_SHOWN);
    pmtap_release(&thread->cursor, record + 2);
    pmtap_timeline_number_call(thread, node, ticks);
}

void pmtap_timeline_reveal(struct pmtap_thread *thread)
{
    struct pmtap_node *deferred[PMTAP_DEPTH_LIMIT];
    size_t count = 0;
    for (struct pmtap_node *node = thread->current; node->showing == PMTAP_DEFERRED;
         node = node->up)
        deferred[count++] = node;
    while (count)
        reveal_one(thread, deferred[--count]);
}

bool pmtap_timeline_event(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                          const struct pmtap_payload *payload)
{
    pmtap_timeline_reveal(thread);
    if (!pmtap_block_make_room(thread, event_bytes(payload))) {
        pmtap_count_loss(thread, PMTAP_LOSS_BUFFER_RECORDS, 1);
        return false;
    }
    put_event(thread, event, ticks, payload);
    return true;
}

void pmtap_timeline_pair(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                         uint64_t first, uint64_t second)
{
    uint8_t fields[2 * PMTAP_FIELD_MAX];
    uint8_t *end = pmtap_put(pmtap_put(fields, first), second);
    pmtap_timeline_event(thread, event, ticks, &(struct pmtap_payload){fields, end, NULL, 0});
}

static void open_window(struct pmtap_thread *thread, uint64_t ticks)
{
    thread->is_showing = true;
    pmtap_store(&thread->window_start, ticks);
    for (struct pmtap_node *node = thread->current; node->up; node = node->up)
        pmtap_release(&node->showing, PMTAP_DEFERRED);
    if (!pmtap_recorder.min_ticks)
        pmtap_timeline_reveal(thread);
}

static void close_window(struct pmtap_thread *thread, uint64_t ticks)
{
    pmtap_timeline_reveal(thread);
    for (struct pmtap_node *node = thread->current; node->up; node = node->up) {
        if (node->showing != PMTAP_SHOWN)
            continue;
        *thread->cursor = ticks << 3 | PMTAP_RAW_CLIPPED_END;
        pmtap_release(&thread->cursor, thread->cursor + 1);
        pmtap_release(&node->showing, PMTAP_HIDDEN);
    }
    thread->is_showing = false;
    pmtap_store(&thread->window_start, 0);
}

void pmtap_timeline_pass_edges(struct pmtap_thread *thread)
{
    const struct pmtap_arena_header *header = pmtap_recorder.arena.header;
    /* Pairs with the schedule's release, which follows the edge's time. */
    uint64_t edges = pmtap_acquire(&header->window_edges);
    uint64_t unseen = pmtap_edges_kept(edges - thread->window_edges);
    for (uint64_t edge = edges - unseen; edge < edges; edge++) {
        uint64_t ticks = pmtap_load(&header->window_ticks[edge % PMTAP_WINDOW_EDGES]);
        if (thread->is_showing)
            close_window(thread, ticks);
        else
            open_window(thread, ticks);
        pmtap_store(&thread->window_edges, edge + 1);
    }
}

void pmtap_timeline_join(struct pmtap_thread *thread)
{
    uint64_t edges = pmtap_acquire(&pmtap_recorder.arena.header->window_edges);
    thread->is_showing = false;
    pmtap_store(&thread->window_start, 0);
    pmtap_store(&thread->window_edges, edges - edges % 2);
}

void pmtap_timeline_part(struct pmtap_thread *thread)
{
    pmtap_timeline_note(thread);
    pmtap_block_finish(thread);
}
