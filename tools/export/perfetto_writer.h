/* Writes the packets of a Perfetto trace. Events may come in any order of time, but those of one
 * track that share a time must come in the order in which they nest. */
#ifndef PMTAP_EXPORT_PERFETTO_WRITER_H
#define PMTAP_EXPORT_PERFETTO_WRITER_H

#include "reader/profile.h"

#include <stdio.h>

struct bytes {
    uint8_t *data;
    size_t length, capacity;
};

/* Returns the end of the bytes, with room for `more` after it. */
uint8_t *bytes_room(struct bytes *bytes, size_t more);
void bytes_add(struct bytes *bytes, const void *data, size_t length);

/* An event's arguments and flows, encoded. */
struct details {
    struct bytes fields;
    uint32_t count;
};

void details_flag(struct details *details, const char *key);
void details_unsigned(struct details *details, struct text key, uint64_t value);
void details_signed(struct details *details, struct text key, int64_t value);
void details_double(struct details *details, struct text key, double value);
void details_text(struct details *details, struct text key, struct text value);
void details_flow(struct details *details, uint64_t flow, bool is_its_end);

static inline struct details *details_clear(struct details *details)
{
    details->fields.length = details->count = 0;
    return details;
}

enum event_type { EVENT_BEGIN = 1, EVENT_END, EVENT_INSTANT, EVENT_COUNTER };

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

/* An end needs no category or name. An activity's name_id is shown demangled. */
struct event {
    enum event_type type;
    enum category category;
    uint64_t track, time;
    uint32_t name_id; /* a string of the profile, used if `name` has no bytes */
    struct text name;
    struct text details; /* the fields of a struct details */
};

static inline struct text details_encoded(const struct details *details)
{
    return (struct text){(const char *)details->fields.data, details->fields.length};
}

struct writer {
    FILE *file;
    struct bytes pending;
    bool has_failed;
    int error;
    uint64_t tracks;
    const struct profile *profile;
    uint8_t *is_interned; /* a bit for each string id and use of it */
};

/* Starts a part of the trace whose name ids are strings of `profile`, which may be null. */
void writer_begin_part(struct writer *writer, const struct profile *profile);

/* An argument whose text, a string of the profile, is in the trace only once. */
void details_string(struct details *details, struct writer *writer, struct text key, uint32_t id);

/* Writes what is pending and frees the writer. Returns 0, or errno of the first failed write. */
int writer_finish(struct writer *writer);

/* Each describes a new track and returns its id. A parent of 0 is the trace itself. */
uint64_t write_process_track(struct writer *writer, uint32_t pid, struct text name);
uint64_t write_thread_track(struct writer *writer, uint64_t parent, uint32_t pid, uint32_t tid,
                            struct text name);
uint64_t write_slice_track(struct writer *writer, uint64_t parent, struct text name);
uint64_t write_counter_track(struct writer *writer, uint64_t parent, struct text name);

void write_event(struct writer *writer, const struct event *event);
void write_counter(struct writer *writer, uint64_t track, uint64_t time, double value);

#endif
