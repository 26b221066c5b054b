#include "analysis/nodes/nodes.h"

#include "analysis/regions/formulas.h"
#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

/* Time and memory grow with these times regions. */
enum { METRIC_LIMIT = 256, METER_LIMIT = 256 };

/* 24 MB. Curves grow with the length of a run, but a job whose ranks go round its hosts needs each
 * host's again and again. */
enum { HELD_POINTS = 1 << 20 };

bool is_node_metric(const struct profile_metric *metric)
{
    return metric && metric->status >= 0 && metric->scope == PMTAP_OF_NODE &&
           metric->kind == PMTAP_METRIC_CUMULATIVE &&
           text_is(profile_attribute(metric->attributes, "by_region"), "time");
}

/* Null unless the tally has samples of a node's metric. */
static const struct profile_metric *metric_of(const struct profile *profile,
                                              const struct profile_tally *tally)
{
    if (tally->kind != PMTAP_NODE_SAMPLE || !tally->count)
        return NULL;
    const struct profile_metric *metric = profile_metric(profile, tally->name);
    return is_node_metric(metric) ? metric : NULL;
}

struct stretch life_on_node(const struct profile *profile)
{
    const struct profile_process *process = &profile->process;
    uint64_t ticks = capped_difference(process->end_ticks, process->start.ticks);
    struct stretch life = {
        process->start.ns,
        capped_sum(process->start.ns, ticks_duration_ns(&profile->scale, ticks))};
    for (size_t i = 0; i < profile->tally_count; i++)
        if (metric_of(profile, &profile->tallies[i]))
            life.end = larger(life.end, profile->tallies[i].last_time);
    return life;
}

struct node_metric *host_metric(const struct host *host, uint32_t source)
{
    for (size_t i = 0; i < host->metric_count; i++)
        if (host->metrics[i].source == source)
            return &host->metrics[i];
    return NULL;
}

/* Null if there is no room for it. */
static struct node_metric *metric_for(struct host *host, const struct profile_metric *definition,
                                      struct dictionary *dictionary)
{
    uint32_t source = dictionary_source(dictionary, definition->backend, definition->name);
    if (!host_metric(host, source) && host->metric_count < METRIC_LIMIT)
        *APPEND(host->metrics, host->metric_count) = (struct node_metric){
            .source = source,
            .name = names_add(&dictionary->names, definition->name),
            .unit = names_add(&dictionary->names, definition->unit),
        };
    return host_metric(host, source);
}

static void add_sampler(struct node_metric *metric, uint32_t track, struct node_sampler sampler)
{
    size_t at = 0;
    while (at < metric->meter_count && metric->meters[at].track != track)
        at++;
    if (at == METER_LIMIT)
        return;
    if (at == metric->meter_count)
        APPEND(metric->meters, metric->meter_count)->track = track;
    if (stretch_ns(sampler.sampled))
        *APPEND(metric->meters[at].samplers, metric->meters[at].sampler_count) = sampler;
}

static void add_samplers(struct host *host, const struct profile *profile, size_t recording,
                         struct dictionary *dictionary)
{
    struct names *names = &dictionary->names;
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const struct profile_metric *definition = metric_of(profile, tally);
        struct node_metric *metric = definition ? metric_for(host, definition, dictionary) : NULL;
        if (!metric)
            continue;
        const struct profile_object *track = profile_object(profile, tally->track);
        struct text doubt =
            definition->reason.length ? definition->reason : text_of("its backend estimates it");
        add_sampler(metric, track ? names_add(names, track->name) : 0,
                    (struct node_sampler){
                        .recording = recording,
                        .metric = definition->id,
                        .track = tally->track,
                        .sampled = {tally->first_time, tally->last_time},
                        .total = tally->sum * definition->scale,
                        .has_timeline = profile->process.has_timeline,
                        .doubt = definition->status ? names_add(names, doubt) : 0,
                    });
    }
}

static void add_recording(struct nodes *nodes, struct host *host, size_t recording)
{
    struct profile profile;
    if (!recording_peek(nodes->run->recordings[recording], &profile))
        return;
    struct stretch life = life_on_node(&profile);
    for (size_t i = 0; i < profile.metric_count; i++) {
        struct node_metric *metric = is_node_metric(&profile.metrics[i])
                                         ? metric_for(host, &profile.metrics[i], nodes->dictionary)
                                         : NULL;
        if (metric && (!metric->life_count || metric->latest_recording != recording)) {
            *APPEND(metric->lives, metric->life_count) = life;
            metric->latest_recording = recording;
        }
    }
    add_samplers(host, &profile, recording, nodes->dictionary);
    profile_free(&profile);
}

/* Keeps the name, which a recording drops when it is read again. May move the hosts. */
static struct host *host_named(struct nodes *nodes, struct text name)
{
    uint32_t number = names_add(&nodes->host_names, name);
    if (number > nodes->count)
        APPEND(nodes->hosts, nodes->count)->name = names_text(&nodes->host_names, number);
    return &nodes->hosts[number - 1];
}

static void list_hosts(struct nodes *nodes)
{
    for (size_t i = 0; i < nodes->run->count + nodes->run->left_out; i++) {
        struct host *host = host_named(nodes, nodes->run->recordings[i]->host);
        *APPEND(host->recordings, host->recording_count) = i;
    }
}

static void drop_curves(struct host *host)
{
    for (size_t i = 0; i < host->metric_count; i++) {
        for (size_t n = 0; n < host->metrics[i].meter_count; n++) {
            struct node_meter *meter = &host->metrics[i].meters[n];
            free(meter->each.points);
            free(meter->traced.points);
            meter->each = meter->traced = (struct curve){0};
        }
    }
    host->has_curves = false;
}

static void make_room_for_curves(struct nodes *nodes)
{
    if (nodes->points < HELD_POINTS)
        return;
    for (size_t i = 0; i < nodes->count; i++)
        drop_curves(&nodes->hosts[i]);
    nodes->points = 0;
}

static void free_metrics(struct host *host)
{
    drop_curves(host);
    for (size_t i = 0; i < host->metric_count; i++) {
        for (size_t n = 0; n < host->metrics[i].meter_count; n++)
            free(host->metrics[i].meters[n].samplers);
        free(host->metrics[i].meters);
        free(host->metrics[i].lives);
    }
    free(host->metrics);
    host->metrics = NULL;
    host->metric_count = 0;
}

static void settle_host(struct nodes *nodes, struct host *host)
{
    make_room_for_curves(nodes);
    if (!host->is_loaded)
        free_metrics(host); /* another member's totals */
    for (size_t i = 0; !host->is_loaded && i < host->recording_count; i++)
        add_recording(nodes, host, host->recordings[i]);
    host->is_loaded = true;
    if (nodes->reads_timeline)
        host_read_samples(host, nodes->run);
    for (size_t i = 0; i < host->metric_count; i++) {
        struct node_metric *metric = &host->metrics[i];
        node_metric_settle(metric, &nodes->dictionary->names);
        for (size_t n = 0; n < metric->meter_count; n++)
            nodes->points += metric->meters[n].each.count + metric->meters[n].traced.count;
    }
    host->has_curves = true;
}

static void note_total(struct node_total *total, struct names *names, struct notes *notes)
{
    NOTE(notes, *total);
    note_reason(notes, names, &total->reading.reason);
}

static void note_metric(struct node_metric *metric, struct names *names, struct notes *notes)
{
    note_name(notes, names, &metric->source);
    note_name(notes, names, &metric->name);
    note_name(notes, names, &metric->unit);
    note_total(&metric->total, names, notes);
    NOTE(notes, metric->meter_count);
    if (notes->are_given)
        metric->meters = allocate(metric->meter_count, sizeof *metric->meters);
    for (size_t i = 0; i < metric->meter_count; i++) {
        note_name(notes, names, &metric->meters[i].track);
        note_total(&metric->meters[i].total, names, notes);
    }
}

static void note_host(struct host *host, struct names *names, struct notes *notes)
{
    NOTE(notes, host->metric_count);
    if (notes->are_given)
        host->metrics = allocate(host->metric_count, sizeof *host->metrics);
    for (size_t i = 0; i < host->metric_count; i++)
        note_metric(&host->metrics[i], names, notes);
}

/* Several members may have read parts of one host. */
static void take_host(struct host *host, struct names *names, struct notes *notes)
{
    struct host repeated = {0};
    note_host(host->is_loaded || host->metrics ? &repeated : host, names, notes);
    free_metrics(&repeated);
}

struct host *nodes_visit(struct nodes *nodes, struct text name, struct notes *notes)
{
    if (!nodes->count)
        list_hosts(nodes);
    struct host *host = host_named(nodes, name);
    bool is_new_to_reader = !host->is_loaded;
    NOTE(notes, is_new_to_reader);
    if (!notes_are_given(notes) && !host->has_curves)
        settle_host(nodes, host);
    if (is_new_to_reader && notes_are_given(notes))
        take_host(host, &nodes->dictionary->names, notes);
    else if (is_new_to_reader && notes)
        note_host(host, &nodes->dictionary->names, notes);
    return host;
}

void nodes_free(struct nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        free_metrics(&nodes->hosts[i]);
        free(nodes->hosts[i].recordings);
    }
    free(nodes->hosts);
    names_free(&nodes->host_names);
}

static bool find_in_host(const void *host, uint32_t source, struct reading *reading)
{
    const struct node_metric *metric = host_metric(host, source);
    if (metric)
        *reading = metric->total.reading;
    return metric;
}

bool host_formula(const void *host, const struct dictionary *dictionary,
                  const struct formula *formula, struct reading *reading)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < formula->input_count; i++) {
        const struct node_metric *metric = host_metric(host, formula->inputs[i].source);
        if (!metric)
            return false;
        ns = larger(ns, metric->total.ns);
    }
    *reading = formula_reading(formula, dictionary, find_in_host, host, (double)ns);
    return formula->input_count > 0;
}
