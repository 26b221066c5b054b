#include "slice_count.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Field numbers of TracePacket, TrackDescriptor and TrackEvent, and the event's types. */
enum { PACKET_EVENT = 11, PACKET_TRACK = 60 };
enum { TRACK_UUID = 1, TRACK_THREAD = 4 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11 };
enum { SLICE_BEGIN = 1, SLICE_END = 2 };
enum { VARINT = 0, FIXED64 = 1 };

struct message {
    const uint8_t *next, *end;
};

struct field {
    uint64_t number, value;
    struct message body;
};

static struct track {
    uint64_t uuid, begins, ends;
    bool is_thread;
} * tracks;
static size_t track_count;

static _Noreturn void refuse(const char *reason)
{
    fprintf(stderr, "the trace %s\n", reason);
    abort();
}

static uint64_t take_varint(struct message *message)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && message->next < message->end; shift += 7) {
        value |= (uint64_t)(*message->next & 0x7f) << shift;
        if (*message->next++ < 0x80)
            return value;
    }
    refuse("has a broken number");
}

static bool take_field(struct message *message, struct field *field)
{
    if (message->next == message->end)
        return false;
    uint64_t key = take_varint(message);
    field->number = key >> 3;
    field->value = (key & 7) == FIXED64 ? 8 : take_varint(message);
    uint64_t length = (key & 7) == VARINT ? 0 : field->value;
    if (length > (uint64_t)(message->end - message->next))
        refuse("is cut");
    field->body = (struct message){message->next, message->next + length};
    message->next += length;
    return true;
}

/* A number's value or a message's length; 0 if the field is absent. */
static uint64_t value_of(struct message message, uint64_t number)
{
    for (struct field field; take_field(&message, &field);) {
        if (field.number == number)
            return field.value;
    }
    return 0;
}

static void add_track(struct message descriptor)
{
    struct track *more = reallocarray(tracks, track_count + 1, sizeof *tracks);
    if (!more)
        refuse("has too many tracks");
    tracks = more;
    tracks[track_count++] = (struct track){.uuid = value_of(descriptor, TRACK_UUID),
                                           .is_thread = value_of(descriptor, TRACK_THREAD) != 0};
}

static void add_event(struct message event)
{
    uint64_t uuid = value_of(event, EVENT_TRACK), type = value_of(event, EVENT_TYPE);
    for (size_t i = 0; i < track_count; i++) {
        if (tracks[i].uuid == uuid) {
            tracks[i].begins += type == SLICE_BEGIN;
            tracks[i].ends += type == SLICE_END;
            return;
        }
    }
    refuse("has an event without a track");
}

struct slice_count count_slices(const uint8_t *bytes, size_t size)
{
    struct message trace = {bytes, bytes + size};
    track_count = 0;
    for (struct field packet, field; take_field(&trace, &packet);) {
        while (take_field(&packet.body, &field)) {
            if (field.number == PACKET_TRACK)
                add_track(field.body);
            else if (field.number == PACKET_EVENT)
                add_event(field.body);
        }
    }

    struct slice_count count = {0};
    for (size_t i = 0; i < track_count; i++) {
        count.on_threads += tracks[i].is_thread ? tracks[i].begins : 0;
        count.unpaired += (uint64_t)llabs((long long)(tracks[i].begins - tracks[i].ends));
    }
    return count;
}
