/* The JSON report. Processes are written as they are read, so runs and warnings come last. */
#include "reader/memory.h"
#include "report/calls.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/json_devices.h"
#include "report/json_placement.h"
#include "report/json_process.h"
#include "report/nodes.h"
#include "report/roofline.h"

#include <math.h>
#include <stdlib.h>

#define REPORT_VERSION 1

void report_keep_warnings(struct catalog *catalog, const struct survey *survey)
{
    char *run = text_printable(survey->run->id);
    const struct lines both[] = {survey->warnings, survey->remarks};
    for (size_t list = 0; list < COUNT_OF(both); list++) {
        for (size_t i = 0; i < both[list].count; i++) {
            if (catalog->run_count > 1)
                lines_add(&catalog->warnings, "run %s: %s", run, both[list].items[i]);
            else
                lines_add(&catalog->warnings, "%s", both[list].items[i]);
        }
    }
    free(run);
}

static void write_spread(struct json *json, const struct spread *spread)
{
    json_count(json, "ranks", spread->ranks);
    json_count(json, "unranked", spread->members - spread->ranks);
    json_number(json, "mean_ns", round(spread->mean_ns));
    json_number(json, "stdev_ns", round(spread_deviation_ns(spread)));
    json_count(json, "min_ns", spread->time.least_ns);
    json_rank(json, "min_rank", spread->time.least_at.rank);
    json_count(json, "max_ns", spread->time.most_ns);
    json_rank(json, "max_rank", spread->time.most_at.rank);
}

static void write_comparison(struct json *json, const struct comparison *comparison,
                             const struct dictionary *dictionary)
{
    size_t *order = comparison_order(comparison, dictionary);
    json_open(json, "regions", '[');
    for (size_t i = 0; i < comparison->count; i++) {
        const struct row *row = &comparison->sums.rows[order[i]];
        if (!row_is_region(row))
            continue;
        json_line(json);
        json_open(json, NULL, '{');
        json_path(json, dictionary, row->path);
        json_count(json, "calls", row->calls);
        write_spread(json, &comparison->spreads[order[i]]);
        json_close(json, '}');
    }
    json_close(json, ']');
    free(order);
}

static void write_stack_group(struct json *json, const struct stack_group *group,
                              const struct dictionary *dictionary)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_path(json, dictionary, group->path);
    json_count(json, "threads", group->threads);
    json_members(json, group->members, group->count);
    json_close(json, '}');
}

static void write_run(struct json *json, const struct survey *survey, bool is_flat)
{
    const struct run *run = survey->run;
    json_line(json);
    json_open(json, NULL, '{');
    json_text(json, "id", run->id);
    json_count(json, "ranks", run->ranks);
    json_number(json, "size", run->size ? (long double)run->size : NAN);
    json_count(json, "processes", survey->processes);
    json_count(json, "hosts", survey->hosts.count);
    json_count(json, "time_ns", survey->wall_ns);
    json_steps(json, &survey->steps);
    json_open(json, "stacks", '[');
    for (size_t i = 0; i < survey->stack_count; i++)
        write_stack_group(json, &survey->stacks[i], &survey->dictionary);
    json_close(json, ']');
    json_run_devices(json, survey);
    json_placement(json, &survey->placement);
    json_run_nodes(json, survey);
    json_communication(json, survey);
    json_sampling(json, survey, is_flat);
    json_run_io(json, survey);
    json_roofline(json, survey);
    json_line(json);
    write_comparison(json, is_flat ? &survey->flat : &survey->tree, &survey->dictionary);
    json_close(json, '}');
}

static void write_warnings(struct json *json, const struct lines *warnings)
{
    json_open(json, "warnings", '[');
    for (size_t i = 0; i < warnings->count; i++) {
        json_line(json);
        json_printable(json, warnings->items[i]);
    }
    json_close(json, ']');
}

void report_json(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    struct survey *surveys = allocate(catalog->run_count, sizeof *surveys);
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", REPORT_VERSION);
    json_line(&json);
    json_open(&json, "processes", '[');
    for (size_t i = 0; i < catalog->run_count; i++) {
        survey_start(&surveys[i], &catalog->runs[i], options->root,
                     WANT_TREE | WANT_WAITING | WANT_IO_STEPS | (options->is_flat ? WANT_FLAT : 0) |
                         wanted_timeline(options) | wanted_samples(options));
        while (!ferror(out) && survey_next(&surveys[i]))
            json_process(&json, &surveys[i], options);
        if (!ferror(out))
            roofline_find(&surveys[i], &options->ceilings, options->is_flat);
        report_keep_warnings(catalog, &surveys[i]);
    }
    json_close(&json, ']');
    json_line(&json);
    json_open(&json, "runs", '[');
    for (size_t i = 0; i < catalog->run_count; i++) {
        write_run(&json, &surveys[i], options->is_flat);
        survey_free(&surveys[i]);
    }
    json_close(&json, ']');
    json_line(&json);
    write_warnings(&json, &catalog->warnings);
    json_close(&json, '}');
    free(surveys);
}
