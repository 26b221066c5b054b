#include "streams.h"

#include <inttypes.h>
#include <stdio.h>

/* Each track takes one of the recording's names, and some programs make a stream for each task. */
enum { STREAM_LIMIT = 256, PLACES = 4 * STREAM_LIMIT };

#define OTHERS UINT64_MAX

static struct {
    struct stream {
        uint64_t number;
        pmtap_id device, track;
    } places[PLACES];
    unsigned count;
} streams;

static struct stream *place_of(pmtap_id device, uint64_t number)
{
    for (uint64_t place = number + UINT64_C(61) * device;; place++) {
        struct stream *stream = &streams.places[place % PLACES];
        if (!stream->track || (stream->device == device && stream->number == number))
            return stream;
    }
}

pmtap_id streams_track(const pmtap_host *host, pmtap_id device, const char *noun, uint64_t number)
{
    struct stream *stream = place_of(device, number);
    if (!stream->track && streams.count >= STREAM_LIMIT)
        stream = place_of(device, number = OTHERS);
    if (!stream->track && device && streams.count < PLACES / 2) {
        char name[64];
        if (number == OTHERS)
            snprintf(name, sizeof name, "other %ss", noun);
        else
            snprintf(name, sizeof name, "%s %" PRIu64, noun, number);
        *stream = (struct stream){number, device, host->define(host, "track", name, device, NULL)};
        streams.count += stream->track != 0;
    }
    return stream->track ? stream->track : device;
}
