/* What a run's processes sampled for their whole nodes, such as CPU energy: once for each node, and
 * as the part that falls to each process there. */
#ifndef PMTAP_ANALYSIS_NODES_H
#define PMTAP_ANALYSIS_NODES_H

#include "analysis/regions/totals.h"
#include "analysis/team/notes.h"
#include "analysis/time/curve.h"

/* One process's samples of a meter. */
struct node_sampler {
    size_t recording; /* in the run */
    uint32_t metric, track;
    struct stretch sampled;
    double total;
    bool has_timeline;
    uint32_t doubt;     /* why its backend calls them estimates; or 0 */
    struct curve curve; /* from the timeline, while its node is being settled */
};

struct node_total {
    struct reading reading;
    uint64_t ns; /* in which it was sampled */
};

/* A metric on one track, such as a package. */
struct node_meter {
    uint32_t track;
    struct node_sampler *samplers;
    size_t sampler_count;
    struct node_total total;

    /* While its node has curves: the part of any one process that is alive. `traced` has
     * only what lies between samples on a timeline. */
    struct curve each, traced;
};

/* Texts are numbers in the run's names. */
struct node_metric {
    uint32_t source, name, unit;
    struct stretch *lives; /* of the processes that describe it */
    size_t life_count, latest_recording;
    struct node_meter *meters;
    size_t meter_count;
    struct node_total total; /* of its meters */
};

struct host {
    struct text name;
    size_t *recordings;
    size_t recording_count;
    bool is_loaded, has_curves;
    struct node_metric *metrics;
    size_t metric_count;
};

/* Zeroed, but for the first three. A host is loaded when one of its processes first asks, from all
 * of its recordings, also those that a selection has left out. */
struct nodes {
    const struct run *run;
    struct dictionary *dictionary;
    bool reads_timeline;
    struct names host_names;
    struct host *hosts; /* one for each name */
    size_t count;
    size_t points; /* in the curves of all hosts */
};

/* Whether its backend asks for this treatment. */
bool is_node_metric(const struct profile_metric *metric);

/* Gives a host its curves, until another is visited. From given notes it only gets its totals. */
struct host *nodes_visit(struct nodes *nodes, struct text name, struct notes *notes);
void nodes_free(struct nodes *nodes);

/* Null if there is none. */
struct node_metric *host_metric(const struct host *host, uint32_t source);

/* From its start to its end, or to the end of its samples for the node if that is later. */
struct stretch life_on_node(const struct profile *profile);

/* Returns false unless the host has all the inputs, if only as absent. */
bool host_formula(const void *host, const struct dictionary *dictionary,
                  const struct formula *formula, struct reading *reading);

/* The steps of nodes_visit: each sampler's curve, and from those a metric's curves and totals. */
void host_read_samples(struct host *host, const struct run *run);
void node_metric_settle(struct node_metric *metric, const struct names *names);

#endif
