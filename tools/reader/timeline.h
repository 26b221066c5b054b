/* Decodes one process's timeline for a visitor, in file order, holding only the open regions.
 *
 * Whatever the input, every region that begins also ends, regions nest at most PMTAP_DEPTH_LIMIT
 * deep, and their edges never go back in time on a thread. Threads are interleaved in no
 * particular order. Times are nanoseconds of the process's CLOCK_MONOTONIC. */
#ifndef PMTAP_READER_TIMELINE_H
#define PMTAP_READER_TIMELINE_H

#include "reader/chunks.h"
#include "reader/profile.h"

enum {
    TIMELINE_CLIPPED_BEGIN = 1,
    TIMELINE_CLIPPED_END = 2,
    TIMELINE_UNFINISHED = 4,
    TIMELINE_LEFT_OPEN = 8 /* unfinished because no end was found, not because a record says so */
};

struct timeline_region {
    uint32_t node, name; /* the name is 0 if the profile is too old to know the node */
    uint32_t flags;
    uint64_t begin_ticks, begin_ns;
    uint64_t token; /* 0: unknown; it may still change after the begin */
    void *data;     /* the visitor's */
};

/* A slot that is reused gives one of these for each of its threads, in turn. */
struct timeline_thread {
    uint32_t slot, tid;
    struct text name; /* empty: unknown */
    uint32_t depth;
    struct timeline_region *stack; /* outermost first */
    uint64_t breaks;               /* losses and gaps in the slot so far */
    void *data;                    /* the visitor's */
};

enum timeline_kind {
    TIMELINE_TAG_INT,  /* name, integer */
    TIMELINE_TAG_TEXT, /* name, text */
    TIMELINE_MARK,     /* text */
    TIMELINE_GAUGE,    /* name, level */
    TIMELINE_SPAN,     /* name, flags */
    TIMELINE_STEP,     /* number */
    TIMELINE_PHASE,    /* state; number is the step */
    TIMELINE_STALL,
    TIMELINE_LOSS,    /* number of regions dropped */
    TIMELINE_GAP,     /* part of the thread's timeline is missing from the files */
    TIMELINE_BACKEND, /* record */
    TIMELINE_MESSAGE  /* message, of the innermost region */
};

/* A pmtap_record. Its values are read with timeline_next_value. */
struct timeline_record {
    uint32_t backend, kind, track, name;
    uint64_t begin_ns, end_ns, token, correlation, count;
    struct profile_list values;
    uint32_t category;
};

struct timeline_value {
    uint32_t metric;
    int64_t status;
    uint64_t word;
};

bool timeline_next_value(struct profile_list *values, struct timeline_value *value);

/* A pmtap_message. If an earlier call started it, its event begins there. */
struct timeline_message {
    uint64_t kind, flags, channel, peer, tag, sequence, bytes, members, polled_ns;
    bool was_started;
};

/* Texts last until the visitor returns. Names are string ids below PMTAP_ID_LIMIT. */
struct timeline_event {
    enum timeline_kind kind;
    uint32_t name, state;
    uint32_t flags;            /* TIMELINE_CLIPPED_BEGIN and TIMELINE_CLIPPED_END */
    uint64_t begin_ns, end_ns; /* equal for an instant */
    union {
        uint64_t number;
        int64_t integer;
        double level;
        struct text text;
        const struct timeline_record *record;
        const struct timeline_message *message;
    };
};

/* Every callback is optional. In begin and end, the region is the top of the thread's stack. */
struct timeline_visitor {
    void *self;
    void (*thread_begin)(void *self, struct timeline_thread *thread);
    void (*thread_end)(void *self, struct timeline_thread *thread);
    void (*begin)(void *self, struct timeline_thread *thread);
    void (*end)(void *self, struct timeline_thread *thread, uint64_t end_ns);
    void (*event)(void *self, struct timeline_thread *thread, const struct timeline_event *event);
    const bool *stop; /* once it is true, no more chunks are read */
};

struct timeline_outcome {
    uint64_t last_ns; /* of the last record; the process's start if there is none */
    uint64_t end_ns;  /* the last known time, and no earlier */
    uint64_t damage;  /* places where chunks or records are malformed or missing */
    bool is_cut;      /* the last file */
    bool has_unknown_chunks;
};

struct timeline_file {
    struct source source;
    bool is_cut; /* from profile_load: a cut between two chunks shows nowhere else */
};

struct timeline_input {
    const struct profile *profile;     /* the recording's newest */
    const struct timeline_file *files; /* in timeline order */
    size_t file_count;
};

struct timeline_outcome timeline_decode(const struct timeline_input *input,
                                        const struct timeline_visitor *visitor);

#endif
