/* Counter tracks as asynchronous metrics of their process, on a location of their own. */
#ifndef PMTAP_EXPORT_OTF2_METRICS_H
#define PMTAP_EXPORT_OTF2_METRICS_H

#include "export/otf2/locations.h"

/* Start with `tree` set and the rest zero. */
struct metrics {
    struct system_tree *tree;
    struct names members;         /* a mode and a name each */
    struct map classes;           /* by member: the reference + 1 */
    struct map classes_of_tracks; /* likewise */
    struct metric_definition *definitions;
    size_t definition_count;

    /* Of the current process. */
    struct metric_point *waiting;
    size_t waiting_count;
    size_t *lanes; /* its locations for metrics */
    size_t lane_count;
    struct map instances; /* by track and lane: the reference + 1 */
};

void metrics_describe(struct metrics *metrics, uint64_t id, const struct track *track);
void metrics_add(struct metrics *metrics, uint64_t track, uint64_t time, double value);
void metrics_end_process(struct metrics *metrics);

/* After the locations are defined. Frees the metrics. */
void metrics_define(struct metrics *metrics);

#endif
