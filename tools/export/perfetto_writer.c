#include "export/perfetto_writer.h"

#include "analysis/demangle.h"
#include "export/protobuf.h"
#include "reader/memory.h"

#include <errno.h>
#include <pmtap.h>
#include <stdlib.h>

#define FLUSH_BYTES (256u << 10)
#define PACKET_ROOM (16 * PROTOBUF_FIELD_MAX) /* for all but texts and details */
#define TEXT_LIMIT ((size_t)2 * PMTAP_NAME_MAX)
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

uint8_t *bytes_room(struct bytes *bytes, size_t more)
{
    if (bytes->capacity - bytes->length <= more) {
        bytes->capacity = 2 * bytes->length + more + 1;
        bytes->data = reallocate(bytes->data, bytes->capacity, 1);
    }
    return bytes->data + bytes->length;
}

void bytes_add(struct bytes *bytes, const void *data, size_t length)
{
    if (length)
        memcpy(bytes_room(bytes, length), data, length);
    bytes->length += length;
}

static size_t text_room(struct text text)
{
    return 4 * (text.length < TEXT_LIMIT ? text.length : TEXT_LIMIT);
}

static bool is_plain(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((uint8_t)text.bytes[i] < ' ' || (uint8_t)text.bytes[i] > '~' || text.bytes[i] == '\\')
            return false;
    return true;
}

/* Protobuf wants UTF-8, and Perfetto's SQL ends a text at a zero byte. */
static uint8_t *put_text(uint8_t *out, uint32_t field, struct text text)
{
    text = text_start(text, TEXT_LIMIT);
    out = protobuf_key(out, field, PROTOBUF_DELIMITED);
    if (is_plain(text))
        return pmtap_put_text(out, text.length ? text.bytes : "", text.length);
    struct text escaped = text_escape(text, TEXT_PRINTABLE);
    out = pmtap_put_text(out, escaped.bytes, escaped.length);
    text_free(escaped);
    return out;
}

/* Returns where the value goes. */
static uint8_t *open_argument(struct details *details, struct text key, size_t value_room,
                              uint8_t **body)
{
    uint8_t *out = bytes_room(&details->fields, PACKET_ROOM + text_room(key) + value_room);
    *body = protobuf_open(out, EVENT_ARGUMENT);
    return put_text(*body, ARGUMENT_KEY, key);
}

static void end_detail(struct details *details, const uint8_t *end)
{
    details->fields.length = (size_t)(end - details->fields.data);
    details->count++;
}

static void add_number(struct details *details, struct text key, uint32_t field, uint64_t value)
{
    uint8_t *body, *out = open_argument(details, key, 0, &body);
    end_detail(details, protobuf_close(body, protobuf_number(out, field, value)));
}

void details_flag(struct details *details, const char *key)
{
    add_number(details, text_of(key), ARGUMENT_BOOL, 1);
}

void details_unsigned(struct details *details, struct text key, uint64_t value)
{
    add_number(details, key, ARGUMENT_UNSIGNED, value);
}

void details_signed(struct details *details, struct text key, int64_t value)
{
    add_number(details, key, ARGUMENT_SIGNED, (uint64_t)value);
}

void details_double(struct details *details, struct text key, double value)
{
    uint8_t *body, *out = open_argument(details, key, 0, &body);
    end_detail(details, protobuf_close(body, protobuf_double(out, ARGUMENT_DOUBLE, value)));
}

void details_text(struct details *details, struct text key, struct text value)
{
    uint8_t *body, *out = open_argument(details, key, text_room(value), &body);
    end_detail(details, protobuf_close(body, put_text(out, ARGUMENT_TEXT, value)));
}

void details_flow(struct details *details, uint64_t flow, bool is_its_end)
{
    uint8_t *out = bytes_room(&details->fields, PROTOBUF_FIELD_MAX);
    end_detail(details, protobuf_fixed64(out, is_its_end ? EVENT_FLOW_END : EVENT_FLOW, flow));
}

static void flush(struct writer *writer)
{
    struct bytes *pending = &writer->pending;
    if (!writer->has_failed && pending->length &&
        fwrite(pending->data, pending->length, 1, writer->file) != 1) {
        writer->has_failed = true;
        writer->error = errno ? errno : EIO;
    }
    pending->length = 0;
}

/* A packet whose last field is a message that is being written. */
struct packet {
    uint8_t *body, *message;
};

#define NO_TIME UINT64_MAX

static inline struct packet open_packet(struct writer *writer, uint32_t field, uint64_t time,
                                        uint32_t flags, size_t room)
{
    if (writer->pending.length >= FLUSH_BYTES)
        flush(writer);
    uint8_t *body = protobuf_open(bytes_room(&writer->pending, PACKET_ROOM + room), TRACE_PACKET);
    uint8_t *out = protobuf_number(body, PACKET_SEQUENCE, SEQUENCE_ID);
    if (time != NO_TIME)
        out = protobuf_number(out, PACKET_TIME, time);
    if (flags)
        out = protobuf_number(out, PACKET_FLAGS, flags);
    return (struct packet){body, protobuf_open(out, field)};
}

static inline void close_packet(struct writer *writer, struct packet packet, uint8_t *end)
{
    end = protobuf_close(packet.body, protobuf_close(packet.message, end));
    writer->pending.length = (size_t)(end - writer->pending.data);
}

static void intern(struct writer *writer, uint32_t table, uint32_t id, struct text text,
                   uint32_t flags)
{
    struct packet packet = open_packet(writer, PACKET_INTERNED, NO_TIME, flags, text_room(text));
    uint8_t *entry = protobuf_open(packet.message, table);
    uint8_t *out = put_text(protobuf_number(entry, ENTRY_ID, id), ENTRY_TEXT, text);
    close_packet(writer, packet, protobuf_close(entry, out));
}

void writer_begin_part(struct writer *writer, const struct profile *profile)
{
    static const char *const categories[CATEGORY_END] = {
        [CATEGORY_REGION] = "region",     [CATEGORY_SPAN] = "span",
        [CATEGORY_STEP] = "step",         [CATEGORY_PHASE] = "phase",
        [CATEGORY_STALL] = "stall",       [CATEGORY_LOSS] = "loss",
        [CATEGORY_ACTIVITY] = "activity", [CATEGORY_MARK] = "mark",
        [CATEGORY_TAG] = "tag",           [CATEGORY_NOTE] = "note",
        [CATEGORY_LAUNCH] = "launch",     [CATEGORY_MESSAGE] = "message",
    };
    for (uint32_t id = 1; id < CATEGORY_END; id++)
        intern(writer, INTERNED_CATEGORY, id, text_of(categories[id]),
               id == 1 ? CLEARS_INTERNED : USES_INTERNED);
    writer->profile = profile;
    free(writer->is_interned);
    writer->is_interned = allocate(PMTAP_ID_LIMIT / 8 + 1, USES);
}

int writer_finish(struct writer *writer)
{
    flush(writer);
    free(writer->pending.data);
    free(writer->is_interned);
    return writer->error;
}

static uint8_t *open_track(struct writer *writer, uint64_t parent, struct text name,
                           struct packet *packet)
{
    *packet = open_packet(writer, PACKET_TRACK, NO_TIME, 0, text_room(name));
    uint8_t *out = protobuf_number(packet->message, TRACK_ID, ++writer->tracks);
    return parent ? protobuf_number(out, TRACK_PARENT, parent) : out;
}

uint64_t write_process_track(struct writer *writer, uint32_t pid, struct text name)
{
    struct packet packet;
    uint8_t *process = protobuf_open(open_track(writer, 0, name, &packet), TRACK_PROCESS);
    uint8_t *out = put_text(protobuf_number(process, PROCESS_PID, pid), PROCESS_NAME, name);
    close_packet(writer, packet, protobuf_close(process, out));
    return writer->tracks;
}

uint64_t write_thread_track(struct writer *writer, uint64_t parent, uint32_t pid, uint32_t tid,
                            struct text name)
{
    struct packet packet;
    uint8_t *thread = protobuf_open(open_track(writer, parent, name, &packet), TRACK_THREAD);
    uint8_t *out = protobuf_number(protobuf_number(thread, THREAD_PID, pid), THREAD_TID, tid);
    close_packet(writer, packet, protobuf_close(thread, put_text(out, THREAD_NAME, name)));
    return writer->tracks;
}

uint64_t write_slice_track(struct writer *writer, uint64_t parent, struct text name)
{
    struct packet packet;
    uint8_t *out = put_text(open_track(writer, parent, name, &packet), TRACK_NAME, name);
    close_packet(writer, packet, out);
    return writer->tracks;
}

uint64_t write_counter_track(struct writer *writer, uint64_t parent, struct text name)
{
    struct packet packet;
    uint8_t *out = put_text(open_track(writer, parent, name, &packet), TRACK_NAME, name);
    uint8_t *counter = protobuf_open(out, TRACK_COUNTER);
    close_packet(writer, packet, protobuf_close(counter, counter));
    return writer->tracks;
}

/* Perfetto's ids start at 1. */
static uint32_t interned(struct writer *writer, uint32_t string, enum use use)
{
    uint32_t id = use * PMTAP_ID_LIMIT + string;
    uint8_t bit = (uint8_t)(1u << id % 8);
    if (!(writer->is_interned[id / 8] & bit)) {
        writer->is_interned[id / 8] |= bit;
        struct text text = profile_string(writer->profile, string);
        intern(writer, use == AS_TEXT ? INTERNED_TEXT : INTERNED_NAME, id + 1,
               use == AS_DEMANGLED_NAME ? demangled(text) : text, USES_INTERNED);
    }
    return id + 1;
}

/* A writer that has begun no part serves only to weigh the details. */
void details_string(struct details *details, struct writer *writer, struct text key, uint32_t id)
{
    add_number(details, key, ARGUMENT_TEXT_ID,
               writer->is_interned ? interned(writer, id, AS_TEXT)
                                   : AS_TEXT * PMTAP_ID_LIMIT + id + 1);
}

void write_event(struct writer *writer, const struct event *event)
{
    bool is_named = event->type != EVENT_END;
    enum use use = event->category == CATEGORY_ACTIVITY ? AS_DEMANGLED_NAME : AS_NAME;
    uint32_t name_id = is_named && !event->name.bytes ? interned(writer, event->name_id, use) : 0;
    struct packet packet =
        open_packet(writer, PACKET_EVENT, event->time, is_named ? USES_INTERNED : 0,
                    text_room(event->name) + event->details.length);
    uint8_t *out = protobuf_number(packet.message, EVENT_TYPE, event->type);
    out = protobuf_number(out, EVENT_TRACK, event->track);
    if (is_named) {
        out = protobuf_number(out, EVENT_CATEGORY_ID, event->category);
        out = name_id ? protobuf_number(out, EVENT_NAME_ID, name_id)
                      : put_text(out, EVENT_NAME, event->name);
    }
    if (event->details.length)
        out = pmtap_put_raw(out, event->details.bytes, event->details.length);
    close_packet(writer, packet, out);
}

void write_counter(struct writer *writer, uint64_t track, uint64_t time, double value)
{
    struct packet packet = open_packet(writer, PACKET_EVENT, time, 0, 0);
    uint8_t *out = protobuf_number(packet.message, EVENT_TYPE, EVENT_COUNTER);
    out = protobuf_number(out, EVENT_TRACK, track);
    close_packet(writer, packet, protobuf_double(out, EVENT_VALUE, value));
}
