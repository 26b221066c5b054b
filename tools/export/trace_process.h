/* What the parts that convert one process share. A process is converted twice by the same code:
 * once for the budget to count, when it takes nothing and so nothing is written, and once more. */
#ifndef PMTAP_EXPORT_TRACE_PROCESS_H
#define PMTAP_EXPORT_TRACE_PROCESS_H

#include "export/trace_budget.h"
#include "export/trace_messages.h"
#include "export/trace_rows.h"
#include "export/trace_shared.h"
#include "reader/timeline_axis.h"

/* Ties activities to the calls that launched them, and late values to activities and regions. */
struct links {
    struct link *items;
    size_t count;
    struct map by_correlation, by_name, by_token;
    uint8_t *filter; /* a bit that is clear rules out a key of any */
    struct bytes values;
    bool is_incomplete;
};

struct counters {
    struct counter_track *items;
    size_t count;
    struct map by_key;

    /* When windows closed, in ns. Loaded only for a counter that wraps. */
    bool has_pauses_loaded;
    uint64_t *pauses, pauses_known_until;
    size_t pause_count;
};

struct conversion {
    /* Set by the caller. */
    struct writer *writer;
    struct budget *budget;
    struct shared_counters *shared;
    const struct recording *recording;
    const struct timeline_input *input;
    struct placement place;
    struct interval window;
    uint32_t number;      /* of the process in the trace, from 1 */
    uint32_t pid;         /* unique in the trace */
    uint64_t track;       /* the process's; 0 while counting */
    size_t link_limit;    /* 0: do not look for links */
    struct arrows arrows; /* none while counting */

    /* Results, with links.is_incomplete and rows.left_out. */
    struct timeline_outcome outcome;
    bool has_links;

    const struct profile *profile;
    struct details details; /* scratch */
    struct rows rows;
    struct links links;
    struct counters counters;
    struct phase_change *phases;
    size_t phase_count;
    struct map slot_tracks; /* where threads share a track */
    uint32_t thread_tracks;
    size_t held_tag_bytes;
};

void convert_process(struct conversion *conversion);

static inline uint64_t time_of(const struct conversion *conversion, uint64_t ns)
{
    return axis_time(conversion->place, ns);
}

static inline bool is_in_window(const struct conversion *conversion, uint64_t time)
{
    return time >= conversion->window.begin && time < conversion->window.end;
}

/* Cuts an interval to the window and adds TIMELINE_CLIPPED_* flags. Returns false if it lies
 * outside. */
static inline bool clip(const struct conversion *conversion, struct interval *part, uint32_t *flags)
{
    struct interval window = conversion->window;
    bool overlaps =
        part->begin < window.end && (part->end > window.begin || part->begin >= window.begin);
    if (part->begin < window.begin) {
        part->begin = window.begin;
        *flags |= TIMELINE_CLIPPED_BEGIN;
    }
    if (part->end > window.end) {
        part->end = window.end;
        *flags =
            (*flags | TIMELINE_CLIPPED_END) & ~(uint32_t)(TIMELINE_UNFINISHED | TIMELINE_LEFT_OPEN);
    }
    return overlaps;
}

static inline struct baggage baggage_of(const struct details *details, struct text name)
{
    return (struct baggage){details->count, details->fields.length + name.length};
}

/* trace_process.c */

/* Names a row when its first slice is taken; the caller frees the name. */
struct row_key {
    struct text (*name)(const struct conversion *conversion, const struct row_key *key);
    enum {
        ROW_NOTES,
        ROW_SPANS,
        ROW_STEPS,
        ROW_PHASES,
        ROW_THREAD,
        ROW_LAUNCHES,
        ROW_BACKEND
    } kind;
    uint32_t id;
    const void *subject;
};

uint32_t row_of(struct conversion *conversion, const struct row_key *key);

/* Offers an event, with the conversion's details, for a row. An instant has an empty `part`. */
void offer_to_row(struct conversion *conversion, const struct row_key *key, struct event event,
                  struct interval part);

/* A count cannot be divided, so its name and the details say so if the selection cuts `part`. */
enum { LOSS_NAME_SIZE = 128 };
void name_loss(struct conversion *conversion, char name[LOSS_NAME_SIZE], const char *what,
               uint64_t count, struct interval part);
void add_flags(struct details *details, uint32_t flags);

/* trace_threads.c: these are callbacks of a timeline visitor, or take its events. */
void thread_begins(void *self, struct timeline_thread *thread);
void thread_ends(void *self, struct timeline_thread *thread);
void region_ends(void *self, struct timeline_thread *thread, uint64_t end_ns);
void convert_tag(struct conversion *conversion, struct timeline_thread *thread,
                 const struct timeline_event *event);
void convert_mark(struct conversion *conversion, struct timeline_thread *thread,
                  const struct timeline_event *event);
struct row_key thread_row(const struct conversion *conversion,
                          const struct timeline_thread *thread);

/* trace_backends.c */
void convert_record(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_event *event);
void add_values(const struct profile *profile, struct details *details, struct profile_list values,
                uint32_t track); /* if it is not 0, its name goes before each metric's */
bool has_name(const struct profile *profile, const struct timeline_record *record);
bool is_timed(const struct timeline_record *record);

/* "device: track", or empty for the process. The caller frees it. */
struct text track_name(const struct profile *profile, uint32_t track);

/* trace_launches.c */
bool is_launch(const struct profile *profile, const struct timeline_record *record);
void convert_launch(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_event *event);

/* trace_counters.c */
void convert_gauge(struct conversion *conversion, const struct timeline_event *event);
void convert_sample(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_record *record, uint64_t ns);
void counters_finish(struct conversion *conversion);

/* trace_links.c: all but the first and last add to the conversion's details. */
void links_load(struct conversion *conversion);
void link_region_begin(struct conversion *conversion, uint64_t token);
void link_launch(struct conversion *conversion, const struct timeline_event *event);
void link_activity(struct conversion *conversion, const struct timeline_event *event);
void links_free(struct links *links);

#endif
