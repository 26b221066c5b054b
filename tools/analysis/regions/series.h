/* What is tallied outside the call tree: gauges, spans, samples, activities and stray ends. */
#ifndef PMTAP_ANALYSIS_SERIES_H
#define PMTAP_ANALYSIS_SERIES_H

#include "analysis/regions/totals.h"

/* A rank, with its helpers; or a process that has no rank. */
struct member {
    int32_t rank;
    uint32_t pid;
};

/* Values are scaled, and times and durations are in ns. Texts are numbers in the run's names. */
struct series {
    uint32_t kind; /* enum pmtap_node_kind; spans begun are part of PMTAP_NODE_SPAN */
    uint32_t name, track, unit;
    bool is_level;    /* the mean matters, and not the sum */
    bool is_estimate; /* says its backend */
    bool is_of_node;  /* and shown once for its node */
    uint64_t count, begun;
    long double sum;
    double minimum, maximum, last;
    uint64_t first_ns, last_ns;
    uint32_t category; /* of an activity */
    uint32_t device;   /* the profile's id of an activity's device, or of a sampled one; or 0 */
    uint32_t metric;   /* the profile's id, for samples */

    /* In a run's table. */
    uint32_t sources;
    long double observed_ns;
    struct member maximum_at;
};

struct series_table {
    struct series *items;
    size_t count;
    struct names keys;
};

static inline bool series_is_timed(const struct series *series)
{
    return series->kind == PMTAP_NODE_SPAN || series->kind == PMTAP_NODE_ACTIVITY;
}

/* WORK_CLASSES for an activity that is no work of a device. */
enum work_class work_class_of(uint32_t category);
const char *category_name(uint32_t category);

/* The id of a track's device, which may be the track itself; or 0. */
uint32_t device_of_track(const struct profile *profile, uint32_t track);

/* Rounds, and stays within the range whatever a file holds. */
uint64_t whole_ns(long double ns);

/* Merges the tallies of a process's threads. */
struct series_table series_of_process(const struct profile *profile, struct names *names);

/* Adds a process's table to a run's. */
void series_merge(struct series_table *run, const struct series_table *process, struct member from);

/* The samples of a metric on the process's own track, or null. */
const struct series *series_sampled(const struct series_table *table, const struct names *names,
                                    const char *metric);
void series_free(struct series_table *table);

#endif
