#include "report/json_process.h"

#include "analysis/warnings.h"
#include "report/io.h"
#include "report/json_devices.h"
#include "report/nodes.h"

#include <math.h>
#include <stdlib.h>

void json_path(struct json *json, const struct dictionary *dictionary, uint32_t path)
{
    uint32_t *lineage = path_lineage(dictionary, path);
    json_open(json, "path", '[');
    for (uint32_t i = 0; i < dictionary->paths[path].depth; i++)
        json_text(json, NULL, path_name(dictionary, lineage[i]));
    json_close(json, ']');
    free(lineage);
}

void json_rank(struct json *json, const char *key, int32_t rank)
{
    json_number(json, key, rank == NO_RANK ? NAN : (long double)rank);
}

void json_members(struct json *json, const struct member *members, size_t count)
{
    size_t i = 0;
    json_open(json, "ranks", '[');
    for (; i < count && members[i].rank != NO_RANK; i++)
        json_rank(json, NULL, members[i].rank);
    json_close(json, ']');
    json_open(json, "pids", '[');
    for (; i < count; i++)
        json_count(json, NULL, members[i].pid);
    json_close(json, ']');
}

void json_text_or_null(struct json *json, const char *key, struct text text)
{
    if (text.length)
        json_text(json, key, text);
    else
        json_null(json, key);
}

void json_standing(struct json *json, struct reading reading)
{
    json_word(json, "status", standing_name(reading.standing));
    if (reading.standing == ESTIMATED)
        json_number(json, "coverage", reading.coverage);
    if (reading.standing != MEASURED)
        json_text(json, "reason", reading.reason);
}

void json_reading(struct json *json, struct text name, struct reading reading)
{
    json_key(json, name);
    json_open(json, NULL, '{');
    json_number(json, "value", reading.standing == ABSENT ? NAN : reading.value);
    json_standing(json, reading);
    json_close(json, '}');
}

static void write_counts(struct json *json, const struct dictionary *dictionary,
                         const struct row *row)
{
    for (size_t i = 0; i < row->amount_count; i++) {
        uint32_t metric = row->amounts[i].metric;
        if (dictionary->metrics[metric].is_count)
            json_reading(json, metric_name(dictionary, metric),
                         row_reading(row, dictionary, metric, text_of("")));
    }
}

static void write_region(struct json *json, const struct process *process, const struct row *row)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    json_line(json);
    json_open(json, NULL, '{');
    json_path(json, dictionary, row->path);
    json_count(json, "calls", row->calls);
    json_count(json, "unfinished", row->unfinished);
    json_count(json, "threads", row->threads);
    json_count(json, "time_ns", row->time_ns);
    json_count(json, "self_ns", row->self_ns);
    json_count(json, "max_thread_ns", row->longest_ns);
    json_count(json, "elapsed_ns", row->elapsed_ns);
    json_count(json, "max_elapsed_ns", row->ceiling_ns);
    uint32_t library = dictionary->paths[row->path].library;
    if (library) {
        json_text(json, "library", names_text(&dictionary->names, library));
        json_count(json, "bytes_out", row->bytes_out);
        json_count(json, "bytes_in", row->bytes_in);
    } else if (row->library_ns) {
        json_count(json, "library_ns", row->library_ns);
    }
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < process->calls.counter_count; i++) {
        const struct counter *counter = &process->calls.counters[i];
        json_reading(json, metric_name(dictionary, counter->metric),
                     counter_in_row(process, counter, row));
    }
    json_region_counters(json, process, row);
    write_counts(json, dictionary, row);
    json_close(json, '}');
    json_region_derived(json, process, row);
    json_close(json, '}');
}

static void write_regions(struct json *json, const struct process *process,
                          const struct totals *totals)
{
    size_t *order = totals_order(totals, process->calls.dictionary, NULL);
    json_open(json, "regions", '[');
    for (size_t i = 0; i < totals->count; i++)
        if (row_is_region(&totals->rows[order[i]]))
            write_region(json, process, &totals->rows[order[i]]);
    json_close(json, ']');
    free(order);
}

static void open_thread(struct json *json, const struct profile *profile, uint32_t slot)
{
    const struct profile_thread *thread = profile_thread(profile, slot);
    json_line(json);
    json_open(json, NULL, '{');
    json_count(json, "thread", slot);
    json_number(json, "tid", thread ? (long double)thread->tid : NAN);
    json_text_or_null(json, "name", thread ? thread->name : text_of(""));
}

static void write_threads(struct json *json, const struct process *process, bool is_flat)
{
    json_open(json, "threads", '[');
    for (size_t i = 0; i < process->calls.thread_count; i++) {
        const struct thread_part *thread = &process->calls.threads[i];
        struct totals totals = call_tree_thread(&process->calls, thread, is_flat);
        open_thread(json, process->profile, thread->slot);
        write_regions(json, process, &totals);
        json_close(json, '}');
        totals_free(&totals);
    }
    json_close(json, ']');
}

static void write_stacks(struct json *json, const struct process *process)
{
    json_open(json, "stacks", '[');
    for (size_t i = 0; i < process->stack_count; i++) {
        open_thread(json, process->profile, process->stacks[i].slot);
        json_path(json, process->calls.dictionary, process->stacks[i].path);
        json_count(json, "open_ns", process->stacks[i].open_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_durations(struct json *json, const struct series *series)
{
    if (series->kind == PMTAP_NODE_SPAN)
        json_count(json, "unfinished", capped_difference(series->begun, series->count));
    json_number(json, "time_ns", series->count ? roundl(series->sum) : NAN);
    json_number(json, "min_ns", series->count ? round(series->minimum) : NAN);
    json_number(json, "max_ns", series->count ? round(series->maximum) : NAN);
}

static void write_values(struct json *json, const struct series *series, const struct names *names)
{
    if (series->kind == PMTAP_NODE_SAMPLE) {
        json_text_or_null(json, "unit", names_text(names, series->unit));
        json_word(json, "status", standing_name(series->is_estimate ? ESTIMATED : MEASURED));
        json_count(json, "duration_ns", capped_difference(series->last_ns, series->first_ns));
    }
    if (!series->is_level) {
        json_number(json, "total", series->sum);
        return;
    }
    json_number(json, "mean", series->sum / series->count);
    json_number(json, "min", series->minimum);
    json_number(json, "max", series->maximum);
    json_number(json, "last", series->last);
}

static void write_series(struct json *json, const struct process *process, const char *key,
                         uint32_t kind)
{
    const struct names *names = &process->calls.dictionary->names;
    json_open(json, key, '[');
    for (size_t i = 0; i < process->series.count; i++) {
        const struct series *series = &process->series.items[i];
        if (series->kind != kind)
            continue;
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "name", names_text(names, series->name));
        if (kind == PMTAP_NODE_SAMPLE || kind == PMTAP_NODE_ACTIVITY)
            json_text_or_null(json, "track", names_text(names, series->track));
        if (kind == PMTAP_NODE_ACTIVITY)
            json_word(json, "category", category_name(series->category));
        json_count(json, "count", series->count);
        if (series_is_timed(series))
            write_durations(json, series);
        else if (kind != PMTAP_NODE_STRAY_END)
            write_values(json, series, names);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_steps(struct json *json, const struct step_times *steps)
{
    if (!steps->count) {
        json_null(json, "steps");
        return;
    }
    json_open(json, "steps", '{');
    json_count(json, "count", steps->count);
    json_count(json, "time_ns", steps->total_ns);
    json_count(json, "median_ns", steps->median_ns);
    json_word(json, "median_status",
              standing_name(steps->is_median_estimated ? ESTIMATED : MEASURED));
    json_count(json, "first_ns", steps->first_ns);
    json_count(json, "slowest_ns", steps->slowest_ns);
    json_count(json, "slowest_step", steps->slowest);
    json_close(json, '}');
}

static void write_cost(struct json *json, const struct own_cost *cost)
{
    if (!cost->is_known) {
        json_null(json, "cost");
        return;
    }
    json_open(json, "cost", '{');
    json_count(json, "regions_ns", cost->regions_ns);
    json_count(json, "startup_ns", cost->startup_ns);
    json_count(json, "threads_cpu_ns", cost->threads_cpu_ns);
    json_number(json, "share", cost->share);
    json_close(json, '}');
}

static void write_troubles(struct json *json, const struct profile *profile)
{
    uint64_t losses[PMTAP_LOSS_KINDS];
    losses_of(profile, losses);
    json_open(json, "losses", '{');
    for (unsigned kind = 0; kind < PMTAP_LOSS_KINDS; kind++)
        if (losses[kind])
            json_count(json, loss_name(kind), losses[kind]);
    json_close(json, '}');
    json_open(json, "messages", '[');
    for (size_t i = 0; i < profile->message_count; i++) {
        json_line(json);
        json_open(json, NULL, '{');
        json_text_or_null(json, "source", profile->messages[i].source);
        json_bool(json, "warning", profile->messages[i].status < 0);
        json_text(json, "text", profile->messages[i].text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_properties(struct json *json, const struct profile *profile)
{
    struct names written = {0};
    names_add(&written, text_of("command"));
    json_open(json, "properties", '{');
    for (size_t i = profile->property_count; i-- > 0;) {
        size_t known = written.count;
        if (names_add(&written, profile->properties[i].key) <= known)
            continue;
        json_key(json, profile->properties[i].key);
        json_text(json, NULL, profile->properties[i].value);
    }
    json_close(json, '}');
    names_free(&written);
}

static void write_imports(struct json *json, const struct profile *profile)
{
    if (profile_origin(profile) == ORIGIN_RECORDED)
        return;
    json_open(json, "imports", '[');
    for (size_t i = 0; i < profile->object_count; i++) {
        struct import import;
        if (!import_of(&profile->objects[i], &import))
            continue;
        json_open(json, NULL, '{');
        json_text(json, "path", import.path);
        json_text(json, "format", import.format);
        json_count(json, "rows", import.rows);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_units(struct json *json, const struct process *process)
{
    const struct call_tree *calls = &process->calls;
    json_open(json, "units", '{');
    for (size_t i = 0; i < calls->counter_count; i++) {
        json_key(json, metric_name(calls->dictionary, calls->counters[i].metric));
        json_text_or_null(json, NULL, calls->counters[i].definition->unit);
    }
    json_device_units(json, process);
    json_close(json, '}');
}

static void write_identity(struct json *json, const struct survey *survey)
{
    const struct recording *recording = survey->recording;
    json_text(json, "host", recording->host);
    json_count(json, "pid", recording->process.pid);
    json_rank(json, "rank", recording->rank);
    json_number(json, "size", recording->process.size ? (long double)recording->process.size : NAN);
    json_bool(json, "helper", recording->is_helper);
    json_text(json, "run", survey->run->id);
    json_word(json, "ended", ended_name(recording->ended));
    json_count(json, "dropped", profile_dropped(&survey->profile));
    json_count(json, "start_unix_ns", recording->process.start_realtime_ns);
    json_count(json, "time_ns", survey->process.wall_ns);
    json_line(json);
    json_open(json, "command", '[');
    for (struct text rest = recording->command; rest.length;)
        json_text(json, NULL, text_split(&rest, '\0'));
    json_close(json, ']');
    json_open(json, "recordings", '[');
    for (size_t i = 0; i < recording->file_count; i++)
        json_word(json, NULL, recording_file_name(recording, i));
    json_close(json, ']');
}

void json_process(struct json *json, const struct survey *survey,
                  const struct report_options *options)
{
    const struct process *process = &survey->process;
    const struct totals *totals = options->is_flat ? &process->flat : &process->tree;
    json_line(json);
    json_open(json, NULL, '{');
    write_identity(json, survey);
    json_line(json);
    write_properties(json, process->profile);
    write_imports(json, process->profile);
    json_line(json);
    write_troubles(json, process->profile);
    json_line(json);
    write_cost(json, &process->cost);
    json_steps(json, &process->steps);
    json_line(json);
    write_units(json, process);
    json_open(json, "counts", '{');
    write_counts(json, &survey->dictionary, totals_find(totals, WHOLE_PROCESS));
    json_close(json, '}');
    json_line(json);
    write_series(json, process, "gauges", PMTAP_NODE_GAUGE);
    write_series(json, process, "spans", PMTAP_NODE_SPAN);
    write_series(json, process, "samples", PMTAP_NODE_SAMPLE);
    write_series(json, process, "activities", PMTAP_NODE_ACTIVITY);
    write_series(json, process, "stray_ends", PMTAP_NODE_STRAY_END);
    write_stacks(json, process);
    json_process_devices(json, process);
    json_process_node_parts(json, process);
    json_process_io(json, process);
    json_line(json);
    write_regions(json, process, totals);
    if (options->by_thread)
        write_threads(json, process, options->is_flat);
    json_close(json, '}');
}
