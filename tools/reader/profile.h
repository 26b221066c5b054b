/* A parsed profile: everything in a recording but its timeline. docs/format.md explains the fields.
 * Texts point into the payload, which the profile owns. */
#ifndef PMTAP_READER_PROFILE_H
#define PMTAP_READER_PROFILE_H

#include "format.h"
#include "reader/cursor.h"
#include "reader/map.h"
#include "reader/ticks.h"

#include <pmtap_hook.h>

#define NO_RANK (-1)

struct profile_process {
    uint32_t ending; /* enum pmtap_ending */
    uint8_t recording[PMTAP_RECORDING_ID_SIZE];
    uint32_t pid;
    int32_t rank;  /* or NO_RANK */
    uint32_t size; /* 0: unknown */
    struct tick_pair start, latest;
    uint64_t end_ticks, start_realtime_ns, flush_interval_ns, file_length;
    bool has_timeline;
};

/* A checked list, still encoded: read `count` items from a copy of `items`. */
struct profile_list {
    size_t count;
    struct cursor items;
};

struct profile_property {
    struct text key, value;
};

struct profile_message {
    int64_t status;
    struct text source, text;
};

struct profile_metric {
    uint32_t id;
    struct text backend, name, unit, reason;
    uint32_t type, kind, scope, bits;
    double scale; /* finite, and never 0 */
    int64_t status;
    uint32_t enabled, running;
    struct profile_list attributes; /* two texts each */
};

struct profile_object {
    uint32_t id, parent;
    struct text backend, type, name;
    struct profile_list attributes; /* two texts each */
};

struct profile_column {
    uint32_t column, metric, calls_column; /* both columns are below PMTAP_COLUMN_LIMIT */
};

struct profile_thread {
    uint32_t slot, tid;
    struct text name;
    uint64_t users, window_start;
    struct profile_list unseen_edges; /* numbers */
    uint64_t dropped, first_dropped_ticks, last_dropped_ticks;
};

/* `up` and `context` are 0 or regions of the profile with a smaller node, `up` in the same slot. */
struct profile_region {
    uint32_t node, slot, up, name, context;
    uint32_t depth; /* along `up`; 1 at the top */
    uint64_t calls, unfinished, ticks, threads, longest_ticks, open_start;
    uint32_t showing;               /* enum pmtap_showing */
    struct profile_list columns;    /* numbers, at most PMTAP_COLUMN_LIMIT */
    uint64_t first_begin, last_end; /* bounds of its calls; 0: unknown */
};

struct profile_tally {
    uint32_t node, slot, up, kind, name, track; /* kind: enum pmtap_node_kind */
    uint64_t count;
    double sum, minimum, maximum, last;
    uint64_t first_time, last_time;
    uint32_t category; /* of an activity */
};

struct profile_file {
    pmtap_file totals; /* without its path_length */
    struct text path;
};

struct profile_steps {
    uint64_t count, ticks, first_ticks, slowest, slowest_ticks;
    struct profile_list sample; /* numbers */
};

struct profile_cost {
    bool is_known;
    uint64_t ticks_per_1000_pairs, ticks_per_1000_reads, startup_ticks, own_cpu_ns;
};

struct profile {
    uint64_t sequence;
    struct profile_process process;
    struct tick_scale scale;
    uint64_t losses[PMTAP_LOSS_KINDS];
    uint64_t unknown_losses; /* of kinds that this reader does not know */
    struct profile_steps steps;
    struct profile_cost cost;

    struct text *strings;
    struct profile_property *properties;
    struct profile_message *messages;
    struct profile_metric *metrics;
    struct profile_object *objects;
    struct profile_column *columns;
    struct profile_thread *threads;
    struct profile_region *regions; /* by node, so parents come first */
    struct profile_tally *tallies;
    struct profile_file *files;
    size_t string_count, property_count, message_count, metric_count, object_count, column_count,
        thread_count, region_count, tally_count, file_count;

    struct map index; /* record kind and id to position + 1 */
    uint8_t *payload;
    size_t length; /* of the payload */
};

/* Takes over `payload`, which came from malloc, even on failure. Returns false, and leaves nothing
 * to free, if the profile is malformed or past a limit. */
bool profile_parse(struct profile *profile, uint8_t *payload, size_t length);
void profile_free(struct profile *profile);

/* "(unknown)" if there is no such string. */
struct text profile_string(const struct profile *profile, uint64_t id);

/* The latest value, or empty. */
struct text profile_property(const struct profile *profile, const char *key);

/* The same for a key in a section. One that was set by a variable or a flag has '_' for the '.'. */
struct text profile_setting(const struct profile *profile, const char *section, const char *key);

/* `pmtap import` makes a recording from a vendor's files, or joins them to one. */
enum origin { ORIGIN_RECORDED, ORIGIN_IMPORTED, ORIGIN_JOINED };
enum origin profile_origin(const struct profile *profile);

/* The first value of that key, or empty. */
struct text profile_attribute(struct profile_list attributes, const char *key);

/* Null if there is none. */
const struct profile_metric *profile_metric(const struct profile *profile, uint64_t id);
const struct profile_object *profile_object(const struct profile *profile, uint64_t id);
const struct profile_thread *profile_thread(const struct profile *profile, uint64_t slot);
const struct profile_region *profile_region(const struct profile *profile, uint64_t node);

/* Those that the region lacks are 0. */
void region_columns(const struct profile_region *region, uint64_t columns[PMTAP_COLUMN_LIMIT]);

/* Regions that did not fit on the timeline. */
uint64_t profile_dropped(const struct profile *profile);

#endif
