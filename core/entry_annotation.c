/* Counts, gauges, spans, tags and marks. */
#include "call.h"
#include "encode.h"
#include "entry.h"
#include "timeline.h"
#include "tree.h"

static void add_number(enum pmtap_node_kind kind, const char *name, size_t length, double value)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return;
    /* One value that is not finite would spoil a whole sum. */
    pmtap_id id = pmtap_call_name(&call, pmtap_is_finite(value) ? name : NULL, length);
    uint64_t now = kind == PMTAP_NODE_GAUGE ? pmtap_ticks() : 0;
    if (id)
        pmtap_tally_add(pmtap_tree_tally(call.thread, kind, id, 0), value, now, now);
    if (id && kind == PMTAP_NODE_GAUGE && call.thread->is_showing) {
        uint8_t fields[2 * PMTAP_FIELD_MAX];
        struct pmtap_payload payload = {fields, pmtap_put_double(pmtap_put(fields, id), value),
                                        NULL, 0};
        pmtap_timeline_event(call.thread, PMTAP_EVENT_GAUGE, now, &payload);
    }
    pmtap_call_leave(&call);
}

void pmtap_entry_count(const char *name, size_t length, double amount)
{
    add_number(PMTAP_NODE_COUNT, name, length, amount);
}

void pmtap_entry_gauge(const char *name, size_t length, double value)
{
    add_number(PMTAP_NODE_GAUGE, name, length, value);
}

pmtap_span pmtap_entry_span_begin(const char *name, size_t length)
{
    struct pmtap_call call;
    pmtap_span span = {{0, 0}};
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return span;
    pmtap_id id = pmtap_call_name(&call, name, length);
    if (id) {
        pmtap_tally_add(pmtap_tree_tally(call.thread, PMTAP_NODE_SPAN_BEGUN, id, 0), 0, 0, 0);
        span = (pmtap_span){{(uint64_t)pmtap_recorder.generation << 32 | id, pmtap_ticks()}};
    }
    pmtap_call_leave(&call);
    return span;
}

/* Puts the span's part in each window that it met on the timeline, the latest first. */
static void show_span(struct pmtap_thread *thread, pmtap_id name, uint64_t start, uint64_t now)
{
    enum { CLIPPED_BEGIN = 1, CLIPPED_END = 2 };
    const uint64_t *edge_ticks = pmtap_recorder.arena.header->window_ticks;
    uint64_t edges = thread->window_edges;
    for (uint64_t closing = edges + edges % 2; closing && closing + PMTAP_WINDOW_EDGES >= edges + 2;
         closing -= 2) {
        uint64_t opened = pmtap_load(&edge_ticks[(closing - 2) % PMTAP_WINDOW_EDGES]);
        uint64_t closed =
            closing > edges ? now : pmtap_load(&edge_ticks[(closing - 1) % PMTAP_WINDOW_EDGES]);
        if (closed < start)
            return;
        uint8_t fields[4 * PMTAP_FIELD_MAX];
        uint8_t *end =
            pmtap_put(pmtap_put(fields, name), pmtap_elapsed(pmtap_max(start, opened), closed));
        unsigned flags = (start < opened ? CLIPPED_BEGIN : 0) | (closing > edges ? 0 : CLIPPED_END);
        if (flags)
            end = pmtap_put(pmtap_put(end, flags), pmtap_elapsed(closed, now));
        pmtap_timeline_event(thread, PMTAP_EVENT_SPAN, now,
                             &(struct pmtap_payload){fields, end, NULL, 0});
    }
}

static void end_span(struct pmtap_thread *thread, pmtap_id name, uint64_t start)
{
    uint64_t now = pmtap_max(start, pmtap_ticks());
    pmtap_tally_add(pmtap_tree_tally(thread, PMTAP_NODE_SPAN, name, 0),
                    pmtap_to_double(now - start), start, now);
    show_span(thread, name, start, now);
}

/* A span from before recording, or from before a fork, is not this recording's. */
void pmtap_entry_span_end(pmtap_span span)
{
    struct pmtap_call call;
    if (!span.opaque[0] || !pmtap_call_enter(&call, PMTAP_CALL_NEEDS_SLOT))
        return;
    pmtap_id name = (pmtap_id)span.opaque[0];
    uint64_t generation = span.opaque[0] >> 32;
    if (!generation || generation > pmtap_recorder.generation ||
        !pmtap_catalog_entry(name, PMTAP_PROFILE_STRING))
        pmtap_count_loss(call.thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
    else if (generation == pmtap_recorder.generation)
        end_span(call.thread, name, span.opaque[1]);
    pmtap_call_leave(&call);
}

/* Texts go on the timeline itself, so that ever new ones do not fill the table of names. */
static bool add_text(struct pmtap_thread *thread, struct pmtap_payload *payload, uint8_t *end,
                     const char *text, size_t length)
{
    if (!text || length > PMTAP_NAME_MAX)
        pmtap_count_loss(thread, text ? PMTAP_LOSS_LONG_NAMES : PMTAP_LOSS_BAD_ARGUMENTS, 1);
    payload->text = text;
    payload->text_length = pmtap_min(length, PMTAP_NAME_MAX);
    payload->end = pmtap_put(end, payload->text_length);
    return text;
}

/* The tag of a region that is not on the timeline would land on the one around it. */
static void put_tag(struct pmtap_thread *thread, pmtap_id key, enum pmtap_event event,
                    const struct pmtap_payload *payload)
{
    if (key == PMTAP_OTHER_ID)
        pmtap_count_loss(thread, PMTAP_LOSS_NAMES, 1);
    pmtap_timeline_reveal(thread);
    const struct pmtap_node *node = thread->current;
    if (thread->folded > thread->has_other)
        pmtap_count_loss(thread, PMTAP_LOSS_FOLDED_TAGS, 1);
    else if (node->up && node->showing != PMTAP_SHOWN)
        pmtap_count_loss(thread, PMTAP_LOSS_BUFFER_RECORDS, 1);
    else
        pmtap_timeline_event(thread, event, pmtap_ticks(), payload);
}

/* `number` is the value, or the length of `text`. */
static void tag(const char *key, size_t length, enum pmtap_event event, const char *text,
                uint64_t number)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return;
    pmtap_id id = call.thread->is_showing ? pmtap_call_name(&call, key, length) : 0;
    uint8_t fields[2 * PMTAP_FIELD_MAX];
    uint8_t *end = pmtap_put(fields, id);
    struct pmtap_payload payload = {.fields = fields};
    if (event == PMTAP_EVENT_TAG_INT)
        payload.end = pmtap_put_signed(end, (int64_t)number);
    if (id && (payload.end || add_text(call.thread, &payload, end, text, number)))
        put_tag(call.thread, id, event, &payload);
    pmtap_call_leave(&call);
}

void pmtap_entry_tag_int(const char *key, size_t length, int64_t value)
{
    tag(key, length, PMTAP_EVENT_TAG_INT, NULL, (uint64_t)value);
}

void pmtap_entry_tag_text(const char *key, size_t length, const char *text, size_t text_length)
{
    tag(key, length, PMTAP_EVENT_TAG_TEXT, text, text_length);
}

void pmtap_entry_mark(const char *text, size_t length)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return;
    uint8_t fields[PMTAP_FIELD_MAX];
    struct pmtap_payload payload = {.fields = fields};
    if (call.thread->is_showing && add_text(call.thread, &payload, fields, text, length))
        pmtap_timeline_event(call.thread, PMTAP_EVENT_MARK, pmtap_ticks(), &payload);
    pmtap_call_leave(&call);
}
