/* What the parts of the timeline decoder share. */
#ifndef PMTAP_READER_TIMELINE_STREAM_H
#define PMTAP_READER_TIMELINE_STREAM_H

#include "reader/timeline.h"
#include "reader/timeline_clock.h"

/* One thread slot. */
struct stream {
    struct timeline_thread thread;
    uint32_t capacity; /* of the thread's stack */
    bool has_thread;

    uint64_t sequence, next_index; /* of the record that is due */
    uint64_t ticks;                /* of the last record */
    uint64_t gaps;
    uint64_t scars; /* the decoder's, when the last chunk was read */
    bool is_broken; /* its last chunk could not be read to the end */

    const struct profile_region *innermost; /* open in the profile */
};

/* Numbers a node's calls. The number is unknown if the stream has had a gap since. */
struct call_count {
    uint64_t number, gaps;
};

struct decoder {
    const struct profile *profile;
    const struct timeline_visitor *visitor;
    struct timeline_clock clock;
    struct call_count *calls; /* one for each of the profile's regions */

    struct stream *streams;
    size_t stream_count;
    struct map stream_of_slot;

    uint64_t scars; /* places where chunks of any stream may be missing */
    uint64_t last_ticks;
    struct timeline_outcome outcome;
};

/* A region that a chunk or the profile says is open. */
struct open_region {
    uint32_t node;
    bool is_clipped;
    uint64_t start;
};

struct open_regions {
    uint32_t count;
    struct open_region items[PMTAP_DEPTH_LIMIT]; /* outermost first */
};

/* Hands the slot to a thread, unless it has it already. */
void stream_take(struct decoder *decoder, struct stream *stream, uint32_t tid);

/* Both return false, and do nothing, if the stack does not allow it. */
bool stream_begin(struct decoder *decoder, struct stream *stream, uint32_t node, uint64_t ticks,
                  uint32_t flags);
bool stream_end(struct decoder *decoder, struct stream *stream, uint64_t ticks, uint32_t flags);

/* Sets the call number of the innermost region. */
void stream_number_call(struct decoder *decoder, struct stream *stream, uint64_t number);

/* Fills in the event's times and delivers it. */
void stream_event(struct decoder *decoder, struct stream *stream, struct timeline_event *event,
                  uint64_t begin_ticks, uint64_t end_ticks);

/* Bridges missing records: by `ticks`, the stack had become `open`. */
void stream_resume(struct decoder *decoder, struct stream *stream, const struct open_regions *open,
                   uint64_t ticks);

/* Completes the stream from the profile, and ends all of it. */
void stream_close(struct decoder *decoder, struct stream *stream);

/* Decodes a chunk's records, the first of which has `index`, leaving out those that were seen
 * before. Returns false at a malformed one. */
bool stream_read_records(struct decoder *decoder, struct stream *stream, struct cursor records,
                         uint64_t index, uint64_t time_base);

#endif
