/* Parses the records of a timeline chunk. */
#include "reader/timeline_stream.h"

static inline uint32_t read_id(struct cursor *fields)
{
    return cursor_at_most(fields, PMTAP_ID_LIMIT - 1);
}

bool timeline_next_value(struct profile_list *values, struct timeline_value *value)
{
    if (!values->count)
        return false;
    values->count--;
    value->metric = read_id(&values->items);
    value->status = cursor_signed(&values->items);
    /* Unlike a trailing field, a missing value is not zero. */
    value->word =
        cursor_left(&values->items) ? cursor_number(&values->items) : cursor_fail(&values->items);
    return !values->items.failed;
}

static void read_record(struct cursor *fields, struct timeline_record *record)
{
    record->backend = read_id(fields);
    record->kind = cursor_at_most(fields, UINT32_MAX);
    record->track = read_id(fields);
    record->name = read_id(fields);
    record->begin_ns = cursor_number(fields);
    record->end_ns = cursor_number(fields);
    record->token = cursor_number(fields);
    record->correlation = cursor_number(fields);
    record->count = cursor_number(fields);
    record->values.count = cursor_length(fields);
    record->values.items = *fields;
    /* Malformed values are for whoever reads them to find. */
    struct profile_list rest = record->values;
    for (struct timeline_value value; timeline_next_value(&rest, &value);)
        continue;
    record->category = cursor_at_most(&rest.items, UINT32_MAX);
}

/* In ticks: how long an event took, and how long before its record it ended. */
struct extent {
    uint64_t duration, delay;
};

/* Returns false for a kind that this reader does not know. */
static bool read_event(uint64_t kind, struct cursor *fields, struct timeline_event *event,
                       struct timeline_record *record, struct extent *extent)
{
    switch (kind) {
    case PMTAP_EVENT_TAG_INT:
        *event = (struct timeline_event){.kind = TIMELINE_TAG_INT, .name = read_id(fields)};
        event->integer = cursor_signed(fields);
        return true;
    case PMTAP_EVENT_TAG_TEXT:
        *event = (struct timeline_event){.kind = TIMELINE_TAG_TEXT, .name = read_id(fields)};
        event->text = cursor_text(fields);
        return true;
    case PMTAP_EVENT_MARK:
        *event = (struct timeline_event){.kind = TIMELINE_MARK, .text = cursor_text(fields)};
        return true;
    case PMTAP_EVENT_GAUGE:
        *event = (struct timeline_event){.kind = TIMELINE_GAUGE, .name = read_id(fields)};
        event->level = cursor_double(fields);
        return true;
    case PMTAP_EVENT_PHASE:
        *event = (struct timeline_event){.kind = TIMELINE_PHASE};
        event->state = cursor_at_most(fields, UINT32_MAX);
        event->number = cursor_number(fields);
        return true;
    case PMTAP_EVENT_BACKEND:
        *event = (struct timeline_event){.kind = TIMELINE_BACKEND, .record = record};
        read_record(fields, record);
        return true;
    case PMTAP_EVENT_SPAN:
        *event = (struct timeline_event){.kind = TIMELINE_SPAN, .name = read_id(fields)};
        extent->duration = cursor_number(fields);
        /* The format's flags have the same values. */
        event->flags = cursor_number(fields) & (TIMELINE_CLIPPED_BEGIN | TIMELINE_CLIPPED_END);
        extent->delay = cursor_number(fields);
        return true;
    case PMTAP_EVENT_STEP:
        *event = (struct timeline_event){.kind = TIMELINE_STEP, .number = cursor_number(fields)};
        break;
    case PMTAP_EVENT_STALL:
        *event = (struct timeline_event){.kind = TIMELINE_STALL};
        break;
    case PMTAP_EVENT_LOSS:
        *event = (struct timeline_event){.kind = TIMELINE_LOSS, .number = cursor_number(fields)};
        break;
    default:
        return false;
    }
    extent->duration = cursor_number(fields);
    return true;
}

static void read_message(struct decoder *decoder, struct stream *stream, struct cursor *fields,
                         uint64_t ticks)
{
    struct timeline_message message;
    message.kind = cursor_number(fields);
    message.flags = cursor_number(fields);
    message.channel = cursor_number(fields);
    message.peer = cursor_number(fields);
    message.tag = cursor_number(fields);
    message.sequence = cursor_number(fields);
    message.bytes = cursor_number(fields);
    message.members = cursor_number(fields);
    uint64_t age = cursor_number(fields);
    message.was_started = age;
    message.polled_ns = ticks_duration_ns(&decoder->profile->scale, cursor_number(fields));
    struct timeline_event event = {.kind = TIMELINE_MESSAGE, .message = &message};
    if (!fields->failed)
        stream_event(decoder, stream, &event, capped_difference(ticks, age - !!age), ticks);
}

static bool begin(struct decoder *decoder, struct stream *stream, uint64_t node, uint64_t ticks,
                  uint32_t flags)
{
    return node && node < PMTAP_NODE_LIMIT &&
           stream_begin(decoder, stream, (uint32_t)node, ticks, flags);
}

static bool apply_event(struct decoder *decoder, struct stream *stream, uint64_t kind,
                        struct cursor fields, uint64_t ticks)
{
    if (kind == PMTAP_EVENT_CLIPPED_BEGIN)
        return begin(decoder, stream, cursor_number(&fields), ticks, TIMELINE_CLIPPED_BEGIN);
    if (kind == PMTAP_EVENT_CLIPPED_END)
        return stream_end(decoder, stream, ticks, TIMELINE_CLIPPED_END);
    if (kind == PMTAP_EVENT_UNFINISHED_END)
        return stream_end(decoder, stream, ticks, TIMELINE_UNFINISHED);

    stream->ticks = larger(stream->ticks, ticks);
    struct timeline_event event;
    struct timeline_record record;
    struct extent extent = {0};
    if (kind == PMTAP_EVENT_CALL) {
        stream_number_call(decoder, stream, cursor_number(&fields));
    } else if (kind == PMTAP_EVENT_MESSAGE) {
        read_message(decoder, stream, &fields, ticks);
    } else if (read_event(kind, &fields, &event, &record, &extent) && !fields.failed) {
        uint64_t end = capped_difference(ticks, extent.delay);
        stream_event(decoder, stream, &event, capped_difference(end, extent.duration), end);
    }
    return !fields.failed;
}

bool stream_read_records(struct decoder *decoder, struct stream *stream, struct cursor records,
                         uint64_t index, uint64_t time_base)
{
    bool is_good = true;
    for (uint64_t ticks = time_base; is_good && cursor_left(&records); index++) {
        uint64_t lead = cursor_number(&records);
        bool is_new = index >= stream->next_index;
        if ((lead & 1) == PMTAP_LEAD_END) {
            ticks = capped_sum(ticks, lead >> 1);
            is_good = !records.failed && (!is_new || stream_end(decoder, stream, ticks, 0));
            continue;
        }
        ticks = capped_sum(ticks, lead >> 2);
        uint64_t what = cursor_number(&records);
        if ((lead & 3) == PMTAP_LEAD_BEGIN) {
            is_good = !is_new || begin(decoder, stream, what, ticks, 0);
        } else {
            struct cursor fields = cursor_fields(&records);
            is_good =
                !records.failed && (!is_new || apply_event(decoder, stream, what, fields, ticks));
        }
    }
    stream->next_index = larger(stream->next_index, index);
    return is_good;
}
