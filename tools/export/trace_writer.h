/* What the walk over a timeline gives to a format. Events may come in any order of time, but the
 * begins and ends of one track come in the order in which they nest. */
#ifndef PMTAP_EXPORT_TRACE_WRITER_H
#define PMTAP_EXPORT_TRACE_WRITER_H

#include "export/trace_details.h"
#include "reader/recording.h"

#include <stdio.h>

#define FIRST_SPARE_ID (1u << 22) /* Linux hands out no pid or tid from here on */

enum event_type { EVENT_BEGIN = 1, EVENT_END, EVENT_INSTANT };

enum category {
    CATEGORY_REGION = 1,
    CATEGORY_SPAN,
    CATEGORY_STEP,
    CATEGORY_PHASE,
    CATEGORY_STALL,
    CATEGORY_LOSS,
    CATEGORY_ACTIVITY,
    CATEGORY_MARK,
    CATEGORY_TAG,
    CATEGORY_NOTE,
    CATEGORY_LAUNCH,
    CATEGORY_MESSAGE,
    CATEGORY_END
};

const char *event_category_name(enum category category);

/* An end needs no category or name. An activity's name_id is shown demangled. */
struct event {
    enum event_type type;
    enum category category;
    uint64_t track, time;
    uint32_t name_id; /* a string of the profile, used if `name` has no bytes */
    struct text name;
    struct text details; /* the fields of a struct details */
};

struct track {
    enum { TRACK_OF_PROCESS, TRACK_OF_THREAD, TRACK_OF_SLICES, TRACK_OF_COUNTER } kind;
    uint64_t parent; /* a process's track, or 0 for the trace itself */
    struct text name;
    uint32_t pid;       /* of a process or thread; unique in the trace */
    uint32_t slot, tid; /* of a thread, or of the threads that share a track of slices */
    bool has_threads;   /* those two hold */
    uint32_t stream;    /* the profile's object that a backend's slices are of, or 0 */
    struct text unit;   /* of a counter */
    bool is_rate;       /* a counter's value is its mean until the next */
};

/* Each format's own state begins with this. */
struct writer {
    const struct format_calls *calls; /* null while the first pass counts */
    bool has_failed;
    uint64_t tracks;                   /* the id of the latest; they count from 1 */
    const struct recording *recording; /* of the part that is being written, or null */
    const struct profile *profile;     /* likewise */
};

/* A part is one process, or last of all the trace's own notes. Only a counter's track is used after
 * the end of its part. */
struct format_calls {
    void (*begin_part)(struct writer *writer); /* optional */
    void (*end_part)(struct writer *writer);   /* optional */
    void (*track)(struct writer *writer, uint64_t id, const struct track *track);
    void (*event)(struct writer *writer, const struct event *event);
    void (*counter)(struct writer *writer, uint64_t track, uint64_t time, double value);
};

void writer_begin_part(struct writer *writer, const struct recording *recording,
                       const struct profile *profile);
void writer_end_part(struct writer *writer);

/* Describes a new track and returns its id. */
uint64_t write_track(struct writer *writer, const struct track *track);

static inline void write_event(struct writer *writer, const struct event *event)
{
    writer->calls->event(writer, event);
}

static inline void write_counter(struct writer *writer, uint64_t track, uint64_t time, double value)
{
    writer->calls->counter(writer, track, time, value);
}

/* For formats. */

struct text event_name(const struct writer *writer, const struct event *event);

/* Appends the start of `text` as printable UTF-8, in which distinct texts stay distinct. */
void bytes_add_printable(struct bytes *bytes, struct text text);

/* Whether it is printable ASCII that needs no escape in any format. */
bool text_is_plain(struct text text);

/* The state of a format that is one stream of bytes. */
struct stream_writer {
    struct writer writer;
    FILE *file;
    struct bytes pending;
    int error;
};

enum { STREAM_FLUSH_BYTES = 256 << 10 };
void stream_flush(struct stream_writer *stream);

/* Writes and frees what is pending. Returns 0, or errno of the first write that failed. */
int stream_finish(struct stream_writer *stream);

#endif
