#include "export/otf2/metrics.h"

#include <stdlib.h>

/* Threads and samplers give their values out of order, so these are sorted in batches. Those that
 * are earlier than what has been written go to a further location. */
#define BATCH_POINTS (1u << 20)

struct metric_point {
    uint64_t time, track;
    double value;
    size_t arrival;
};

/* Classes and instances share their numbers, and must be defined in that order. */
struct metric_definition {
    bool is_class;
    uint32_t of; /* a member, or a class */
    size_t location;
};

static uint32_t add_definition(struct metrics *metrics, struct metric_definition definition)
{
    *APPEND(metrics->definitions, metrics->definition_count) = definition;
    return (uint32_t)metrics->definition_count;
}

void metrics_describe(struct metrics *metrics, uint64_t id, const struct track *track)
{
    struct definitions *definitions = metrics->tree->definitions;
    uint32_t member =
        names_add_joined(&metrics->members, track->name, track->is_rate ? 'r' : 'p', track->unit) -
        1;
    if (!map_get(&metrics->classes, member)) {
        OTF2_StringRef name = define_string(definitions, track->name);
        OTF2_StringRef unit =
            define_string(definitions, track->unit.length ? track->unit : text_of("#"));
        OTF2_DO(GlobalDefWriter_WriteMetricMember, definitions->writer, member, name, name,
                OTF2_METRIC_TYPE_OTHER,
                track->is_rate ? OTF2_METRIC_ABSOLUTE_NEXT : OTF2_METRIC_ABSOLUTE_POINT,
                OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, unit);
        map_set(
            &metrics->classes, member,
            add_definition(metrics, (struct metric_definition){.is_class = true, .of = member}));
    }
    map_set(&metrics->classes_of_tracks, id, map_get(&metrics->classes, member));
}

static size_t lane_for(struct metrics *metrics, uint64_t time)
{
    struct system_tree *tree = metrics->tree;
    for (size_t lane = 0; lane < metrics->lane_count; lane++)
        if (tree->locations[metrics->lanes[lane]].time <= time)
            return lane;
    *APPEND(metrics->lanes, metrics->lane_count) =
        tree_add_location(tree, define_string(tree->definitions, text_of("metrics")),
                          OTF2_LOCATION_TYPE_METRIC, tree->process);
    return metrics->lane_count - 1;
}

static void write_point(struct metrics *metrics, const struct metric_point *point)
{
    size_t lane = lane_for(metrics, point->time);
    uint64_t key = map_pair((uint32_t)point->track, (uint32_t)lane);
    uint32_t instance = map_get(&metrics->instances, key);
    if (!instance) {
        uint32_t class = map_get(&metrics->classes_of_tracks, point->track) - 1;
        instance =
            add_definition(metrics, (struct metric_definition){false, class, metrics->lanes[lane]});
        map_set(&metrics->instances, key, instance);
    }
    struct location *location = &metrics->tree->locations[metrics->lanes[lane]];
    location_open(metrics->tree, location);
    OTF2_DO(EvtWriter_Metric, location->writer, NULL, location_time(location, point->time),
            instance - 1, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE},
            &(OTF2_MetricValue){.floating_point = point->value});
}

static int by_time(const void *a, const void *b)
{
    const struct metric_point *left = a, *right = b;
    return left->time != right->time ? ORDER(left->time, right->time)
                                     : ORDER(left->arrival, right->arrival);
}

/* Writes the earliest, and keeps the rest for what may still come before them. */
static void write_points(struct metrics *metrics, size_t count)
{
    array_sort(metrics->waiting, metrics->waiting_count, sizeof *metrics->waiting, by_time);
    for (size_t i = 0; i < count; i++)
        write_point(metrics, &metrics->waiting[i]);
    metrics->waiting_count -= count;
    for (size_t i = 0; i < metrics->waiting_count; i++) {
        metrics->waiting[i] = metrics->waiting[count + i];
        metrics->waiting[i].arrival = i;
    }
}

void metrics_add(struct metrics *metrics, uint64_t track, uint64_t time, double value)
{
    if (!metrics->waiting)
        metrics->waiting = reallocate(NULL, BATCH_POINTS, sizeof *metrics->waiting);
    metrics->waiting[metrics->waiting_count] =
        (struct metric_point){time, track, value, metrics->waiting_count};
    if (++metrics->waiting_count == BATCH_POINTS)
        write_points(metrics, BATCH_POINTS / 2);
}

void metrics_end_process(struct metrics *metrics)
{
    write_points(metrics, metrics->waiting_count);
    free(metrics->lanes);
    map_free(&metrics->instances);
    metrics->lanes = NULL;
    metrics->lane_count = 0;
    metrics->instances = (struct map){0};
}

void metrics_define(struct metrics *metrics)
{
    OTF2_GlobalDefWriter *writer = metrics->tree->definitions->writer;
    for (uint32_t i = 0; i < metrics->definition_count; i++) {
        const struct metric_definition *metric = &metrics->definitions[i];
        const struct location *location = &metrics->tree->locations[metric->location];
        if (metric->is_class)
            OTF2_DO(GlobalDefWriter_WriteMetricClass, writer, i, 1, &metric->of,
                    OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
        else
            OTF2_DO(GlobalDefWriter_WriteMetricInstance, writer, i, metric->of, location->id,
                    OTF2_SCOPE_LOCATION_GROUP, location->group);
    }
    names_free(&metrics->members);
    map_free(&metrics->classes);
    map_free(&metrics->classes_of_tracks);
    free(metrics->definitions);
    free(metrics->waiting);
}
