#include "export/perfetto.h"

#include "analysis/sampling/demangle.h"
#include "export/protobuf.h"

#include <stdlib.h>

#define PACKET_ROOM (16 * PROTOBUF_FIELD_MAX) /* for all but texts and details */
#define SEQUENCE_ID 1

/* Field numbers of Perfetto's messages. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum { TRACK_ID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum {
    EVENT_CATEGORY_ID = 3,
    EVENT_ARGUMENT,
    EVENT_TYPE = 9,
    EVENT_NAME_ID,
    EVENT_TRACK,
    EVENT_NAME = 23,
    EVENT_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_FLOW_END
};
enum {
    ARGUMENT_BOOL = 2,
    ARGUMENT_UNSIGNED,
    ARGUMENT_SIGNED,
    ARGUMENT_DOUBLE,
    ARGUMENT_TEXT,
    ARGUMENT_KEY = 10,
    ARGUMENT_TEXT_ID = 17
};
enum { INTERNED_CATEGORY = 1, INTERNED_NAME, INTERNED_TEXT = 29 };
enum { ENTRY_ID = 1, ENTRY_TEXT };

enum { CLEARS_INTERNED = 1, USES_INTERNED };

enum use { AS_NAME, AS_DEMANGLED_NAME, AS_TEXT, USES };

enum { TYPE_COUNTER = 4 }; /* the other types are those of enum event_type */

struct perfetto {
    struct stream_writer stream;
    uint8_t *is_interned; /* a bit for each string id and use of it */
    struct bytes details; /* of the event that is being written */
};

static size_t text_room(struct text text)
{
    return 4 * (text.length < TEXT_LIMIT ? text.length : TEXT_LIMIT);
}

/* Protobuf wants UTF-8, and Perfetto's SQL ends a text at a zero byte. */
static uint8_t *put_text(uint8_t *out, uint32_t field, struct text text)
{
    text = text_start(text, TEXT_LIMIT);
    out = protobuf_key(out, field, PROTOBUF_DELIMITED);
    if (text_is_plain(text))
        return pmtap_put_text(out, text.length ? text.bytes : "", text.length);
    struct text escaped = text_escape(text, TEXT_PRINTABLE);
    out = pmtap_put_text(out, escaped.bytes, escaped.length);
    text_free(escaped);
    return out;
}

/* A packet whose last field is a message that is being written. */
struct packet {
    uint8_t *body, *message;
};

#define NO_TIME UINT64_MAX

static inline struct packet open_packet(struct perfetto *trace, uint32_t field, uint64_t time,
                                        uint32_t flags, size_t room)
{
    if (trace->stream.pending.length >= STREAM_FLUSH_BYTES)
        stream_flush(&trace->stream);
    uint8_t *body =
        protobuf_open(bytes_room(&trace->stream.pending, PACKET_ROOM + room), TRACE_PACKET);
    uint8_t *out = protobuf_number(body, PACKET_SEQUENCE, SEQUENCE_ID);
    if (time != NO_TIME)
        out = protobuf_number(out, PACKET_TIME, time);
    if (flags)
        out = protobuf_number(out, PACKET_FLAGS, flags);
    return (struct packet){body, protobuf_open(out, field)};
}

static inline void close_packet(struct perfetto *trace, struct packet packet, uint8_t *end)
{
    end = protobuf_close(packet.body, protobuf_close(packet.message, end));
    trace->stream.pending.length = (size_t)(end - trace->stream.pending.data);
}

static void intern(struct perfetto *trace, uint32_t table, uint32_t id, struct text text,
                   uint32_t flags)
{
    struct packet packet = open_packet(trace, PACKET_INTERNED, NO_TIME, flags, text_room(text));
    uint8_t *entry = protobuf_open(packet.message, table);
    uint8_t *out = put_text(protobuf_number(entry, ENTRY_ID, id), ENTRY_TEXT, text);
    close_packet(trace, packet, protobuf_close(entry, out));
}

static void begin_part(struct writer *writer)
{
    struct perfetto *trace = (struct perfetto *)writer;
    for (uint32_t id = 1; id < CATEGORY_END; id++)
        intern(trace, INTERNED_CATEGORY, id, text_of(event_category_name(id)),
               id == 1 ? CLEARS_INTERNED : USES_INTERNED);
    free(trace->is_interned);
    trace->is_interned = allocate(PMTAP_ID_LIMIT / 8 + 1, USES);
}

static void put_track(struct writer *writer, uint64_t id, const struct track *track)
{
    struct perfetto *trace = (struct perfetto *)writer;
    struct packet packet = open_packet(trace, PACKET_TRACK, NO_TIME, 0, text_room(track->name));
    uint8_t *out = protobuf_number(packet.message, TRACK_ID, id);
    if (track->parent)
        out = protobuf_number(out, TRACK_PARENT, track->parent);
    if (track->kind == TRACK_OF_PROCESS) {
        uint8_t *process = protobuf_open(out, TRACK_PROCESS);
        out = protobuf_number(process, PROCESS_PID, track->pid);
        out = protobuf_close(process, put_text(out, PROCESS_NAME, track->name));
    } else if (track->kind == TRACK_OF_THREAD) {
        uint8_t *thread = protobuf_open(out, TRACK_THREAD);
        out = protobuf_number(thread, THREAD_PID, track->pid);
        out = protobuf_number(out, THREAD_TID, track->tid);
        out = protobuf_close(thread, put_text(out, THREAD_NAME, track->name));
    } else {
        out = put_text(out, TRACK_NAME, track->name);
    }
    if (track->kind == TRACK_OF_COUNTER) {
        uint8_t *counter = protobuf_open(out, TRACK_COUNTER);
        out = protobuf_close(counter, counter);
    }
    close_packet(trace, packet, out);
}

/* Perfetto's ids start at 1. */
static uint32_t interned(struct perfetto *trace, uint32_t string, enum use use)
{
    uint32_t id = use * PMTAP_ID_LIMIT + string;
    uint8_t bit = (uint8_t)(1u << id % 8);
    if (!(trace->is_interned[id / 8] & bit)) {
        trace->is_interned[id / 8] |= bit;
        struct text text = profile_string(trace->stream.writer.profile, string);
        intern(trace, use == AS_TEXT ? INTERNED_TEXT : INTERNED_NAME, id + 1,
               use == AS_DEMANGLED_NAME ? demangled(text) : text, USES_INTERNED);
    }
    return id + 1;
}

static uint8_t *put_value(struct perfetto *trace, uint8_t *out, const struct detail *detail)
{
    switch (detail->type) {
    case DETAIL_FLAG:
        return protobuf_number(out, ARGUMENT_BOOL, 1);
    case DETAIL_SIGNED:
        return protobuf_number(out, ARGUMENT_SIGNED, detail->number);
    case DETAIL_DOUBLE:
        return protobuf_double(out, ARGUMENT_DOUBLE, detail->real);
    case DETAIL_TEXT:
        return put_text(out, ARGUMENT_TEXT, detail->text);
    case DETAIL_STRING:
        return protobuf_number(out, ARGUMENT_TEXT_ID,
                               interned(trace, (uint32_t)detail->number, AS_TEXT));
    default:
        return protobuf_number(out, ARGUMENT_UNSIGNED, detail->number);
    }
}

/* Before the event's packet is begun, because interning takes packets of its own. */
static void encode_details(struct perfetto *trace, struct text rest)
{
    for (struct detail detail; details_next(&rest, &detail);) {
        uint8_t *out = bytes_room(&trace->details,
                                  PACKET_ROOM + text_room(detail.key) + text_room(detail.text));
        if (detail_is_flow(&detail)) {
            out = protobuf_fixed64(out, detail.type == DETAIL_FLOW ? EVENT_FLOW : EVENT_FLOW_END,
                                   detail.number);
        } else {
            uint8_t *body = protobuf_open(out, EVENT_ARGUMENT);
            out = put_text(body, ARGUMENT_KEY, detail.key);
            out = protobuf_close(body, put_value(trace, out, &detail));
        }
        trace->details.length = (size_t)(out - trace->details.data);
    }
}

static void put_event(struct writer *writer, const struct event *event)
{
    struct perfetto *trace = (struct perfetto *)writer;
    trace->details.length = 0;
    if (event->details.length)
        encode_details(trace, event->details);
    bool is_named = event->type != EVENT_END;
    enum use use = event->category == CATEGORY_ACTIVITY ? AS_DEMANGLED_NAME : AS_NAME;
    uint32_t name_id = is_named && !event->name.bytes ? interned(trace, event->name_id, use) : 0;
    struct packet packet =
        open_packet(trace, PACKET_EVENT, event->time, is_named ? USES_INTERNED : 0,
                    text_room(event->name) + trace->details.length);
    uint8_t *out = protobuf_number(packet.message, EVENT_TYPE, event->type);
    out = protobuf_number(out, EVENT_TRACK, event->track);
    if (is_named) {
        out = protobuf_number(out, EVENT_CATEGORY_ID, event->category);
        out = name_id ? protobuf_number(out, EVENT_NAME_ID, name_id)
                      : put_text(out, EVENT_NAME, event->name);
    }
    if (event->details.length)
        out = pmtap_put_raw(out, trace->details.data, trace->details.length);
    close_packet(trace, packet, out);
}

static void put_counter(struct writer *writer, uint64_t track, uint64_t time, double value)
{
    struct perfetto *trace = (struct perfetto *)writer;
    struct packet packet = open_packet(trace, PACKET_EVENT, time, 0, 0);
    uint8_t *out = protobuf_number(packet.message, EVENT_TYPE, TYPE_COUNTER);
    out = protobuf_number(out, EVENT_TRACK, track);
    close_packet(trace, packet, protobuf_double(out, EVENT_VALUE, value));
}

int perfetto_write(struct trace_plan *plan, FILE *file)
{
    static const struct format_calls calls = {
        .begin_part = begin_part, .track = put_track, .event = put_event, .counter = put_counter};
    struct perfetto trace = {.stream = {.writer.calls = &calls, .file = file}};
    trace_write(plan, &trace.stream.writer);
    free(trace.is_interned);
    free(trace.details.data);
    return stream_finish(&trace.stream);
}
