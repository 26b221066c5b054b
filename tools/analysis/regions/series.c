#include "analysis/regions/series.h"

#include "analysis/nodes/nodes.h"
#include "reader/memory.h"

#include <math.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

enum work_class work_class_of(uint32_t category)
{
    return category == PMTAP_WORK_KERNEL || category == PMTAP_WORK_COLLECTIVE ? KERNELS
           : category == PMTAP_WORK_COPY                                      ? COPIES
           : category == PMTAP_WORK_FILL                                      ? FILLS
                                                                              : WORK_CLASSES;
}

const char *category_name(uint32_t category)
{
    static const char *const names[] = {[PMTAP_WORK_OTHER] = "other",
                                        [PMTAP_WORK_KERNEL] = "kernel",
                                        [PMTAP_WORK_COPY] = "copy",
                                        [PMTAP_WORK_FILL] = "fill",
                                        [PMTAP_WORK_COLLECTIVE] = "collective"};
    return names[category < COUNT_OF(names) ? category : PMTAP_WORK_OTHER];
}

uint32_t device_of_track(const struct profile *profile, uint32_t track)
{
    const struct profile_object *object = profile_object(profile, track);
    if (object && !text_is(object->type, "device"))
        object = profile_object(profile, object->parent);
    return object && text_is(object->type, "device") ? object->id : 0;
}

uint64_t whole_ns(long double ns)
{
    return ns >= 0x1p63 ? UINT64_C(1) << 63 : ns > 0 ? (uint64_t)roundl(ns) : 0;
}

/* `identity` tells apart tracks and metrics that have the same names. */
static void add(struct series_table *table, const struct series *more, uint64_t identity)
{
    const uint64_t key[] = {more->kind, more->name,     more->track,
                            more->unit, more->category, identity};
    uint32_t number = names_add(&table->keys, (struct text){(const char *)key, sizeof key});
    if (number > table->count) {
        *APPEND(table->items, table->count) = *more;
        return;
    }
    struct series *series = &table->items[number - 1];
    series->begun = capped_sum(series->begun, more->begun);
    if (!more->count)
        return;
    bool is_first = !series->count;
    if (is_first || more->minimum < series->minimum)
        series->minimum = more->minimum;
    if (is_first || more->maximum > series->maximum) {
        series->maximum = more->maximum;
        series->maximum_at = more->maximum_at;
    }
    if (is_first || more->first_ns < series->first_ns)
        series->first_ns = more->first_ns;
    if (is_first || more->last_ns > series->last_ns) {
        series->last_ns = more->last_ns;
        series->last = more->last;
    }
    series->count = capped_sum(series->count, more->count);
    series->sum += more->sum;
    series->sources += more->sources;
    series->observed_ns += more->observed_ns;
    series->is_estimate |= more->is_estimate;
}

static void scale_values(struct series *series, double scale)
{
    double low = series->minimum * scale, high = series->maximum * scale;
    series->minimum = scale < 0 ? high : low;
    series->maximum = scale < 0 ? low : high;
    series->sum *= scale;
    series->last *= scale;
}

/* A track is shown below its device. */
static uint32_t name_track(const struct profile *profile, uint32_t id, struct names *names)
{
    const struct profile_object *track = profile_object(profile, id);
    if (!track)
        return 0;
    const struct profile_object *device = profile_object(profile, track->parent);
    return device ? names_add_joined(names, device->name, '/', track->name)
                  : names_add(names, track->name);
}

static bool describe_samples(struct series *series, const struct profile_metric *metric,
                             struct names *names)
{
    if (!metric || metric->status < 0)
        return false;
    series->name = names_add(names, metric->name);
    series->unit = metric->unit.length ? names_add(names, metric->unit) : 0;
    series->metric = metric->id;
    series->is_level = metric->kind == PMTAP_METRIC_GAUGE;
    series->is_estimate = metric->status > 0;
    series->is_of_node = is_node_metric(metric);
    scale_values(series, metric->scale);
    return true;
}

static void convert_ticks(struct series *series, const struct tick_scale *scale)
{
    series->first_ns = ticks_instant_ns(scale, series->first_ns);
    series->last_ns = ticks_instant_ns(scale, series->last_ns);
    if (series->kind == PMTAP_NODE_SPAN)
        scale_values(series, (double)scale->whole + ldexp((double)scale->fraction, -64));
}

static void add_tally(struct series_table *table, const struct profile *profile,
                      const struct profile_tally *tally, struct names *names)
{
    struct series series = {
        .kind = tally->kind,
        .track = name_track(profile, tally->track, names),
        .is_level = tally->kind == PMTAP_NODE_GAUGE,
        .count = tally->count,
        .sum = tally->sum,
        .minimum = tally->minimum,
        .maximum = tally->maximum,
        .last = tally->last,
        .first_ns = tally->first_time,
        .last_ns = tally->last_time,
    };
    uint32_t device = device_of_track(profile, tally->track);
    if (tally->kind == PMTAP_NODE_ACTIVITY)
        series.category = tally->category;
    if (tally->kind == PMTAP_NODE_ACTIVITY ||
        (tally->kind == PMTAP_NODE_SAMPLE && device == tally->track))
        series.device = device;
    if (tally->kind == PMTAP_NODE_SPAN_BEGUN)
        series = (struct series){.kind = PMTAP_NODE_SPAN, .begun = tally->count};
    else if (tally->kind == PMTAP_NODE_SPAN || tally->kind == PMTAP_NODE_GAUGE)
        convert_ticks(&series, &profile->scale);

    if (tally->kind != PMTAP_NODE_SAMPLE) {
        series.name = names_add(names, profile_string(profile, tally->name));
        add(table, &series, series.track ? tally->track : 0);
    } else if (describe_samples(&series, profile_metric(profile, tally->name), names)) {
        add(table, &series, map_pair(tally->name, tally->track));
    }
}

struct series_table series_of_process(const struct profile *profile, struct names *names)
{
    struct series_table table = {0};
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        bool measures_a_region = tally->kind == PMTAP_NODE_ACTIVITY && !tally->name;
        if (tally->count && !measures_a_region && tally->kind >= PMTAP_NODE_GAUGE &&
            tally->kind <= PMTAP_NODE_STRAY_END)
            add_tally(&table, profile, tally, names);
    }
    return table;
}

void series_merge(struct series_table *run, const struct series_table *process, struct member from)
{
    for (size_t i = 0; i < process->count; i++) {
        struct series series = process->items[i];
        series.sources = series.count > 0;
        series.observed_ns = capped_difference(series.last_ns, series.first_ns);
        series.maximum_at = from;
        /* Hosts' clocks cannot be compared, so the last value stays the lowest rank's. */
        series.first_ns = series.last_ns = 0;
        add(run, &series, 0);
    }
}

const struct series *series_sampled(const struct series_table *table, const struct names *names,
                                    const char *metric)
{
    uint32_t name = names_find(names, text_of(metric));
    for (size_t i = 0; i < table->count; i++) {
        const struct series *series = &table->items[i];
        if (series->kind == PMTAP_NODE_SAMPLE && series->name == name && !series->track)
            return series;
    }
    return NULL;
}

void series_free(struct series_table *table)
{
    free(table->items);
    names_free(&table->keys);
    *table = (struct series_table){0};
}
