/* The hot functions in JSON and CSV. */
#include "analysis/sampling/symbols.h"
#include "reader/memory.h"
#include "report/escape.h"
#include "report/functions.h"
#include "report/json_process.h"

#include <math.h>
#include <stdlib.h>

enum { FIGURES = 6 };

/* Shares are of all the selected samples. */
static void figures_of(const struct sampling *sampling, const struct hot_function *hot,
                       long double figures[FIGURES])
{
    const struct weight both[] = {hot->self, hot->total};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        *figures++ = both[i].samples;
        *figures++ = both[i].ns;
        *figures++ = sampling->all.ns ? (double)both[i].ns / (double)sampling->all.ns : NAN;
    }
}

static void json_functions(struct json *json, const struct sampling *sampling,
                           const struct hot_group *group)
{
    static const char *const keys[FIGURES] = {"self_samples",  "self_ns",  "self_share",
                                              "total_samples", "total_ns", "total_share"};
    json_open(json, "functions", '[');
    for (size_t i = 0; i < group->count; i++) {
        struct function function = function_of(group->functions[i].function);
        long double figures[FIGURES];
        figures_of(sampling, &group->functions[i], figures);
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "name", function.name);
        if (function.module.length)
            json_text(json, "module", function.module);
        else
            json_null(json, "module");
        for (size_t n = 0; n < FIGURES; n++)
            json_number(json, keys[n], figures[n]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_stacks(struct json *json, const struct survey *survey, bool is_flat)
{
    const struct sampling *sampling = &survey->sampling;
    json_count(json, "samples", sampling->all.samples);
    json_count(json, "cut", sampling->cut);
    json_count(json, "dropped", sampling->dropped);
    json_count(json, "cpu_ns", sampling->all.ns);
    struct hot_groups groups = hot_groups_of(sampling, &survey->dictionary, HOT_IN_ALL);
    json_functions(json, sampling, groups.items);
    hot_groups_free(&groups);
    groups = hot_groups_of(sampling, &survey->dictionary, is_flat ? HOT_BY_NAME : HOT_BY_PATH);
    json_open(json, "regions", '[');
    for (size_t i = 0; i < groups.count; i++) {
        json_line(json);
        json_open(json, NULL, '{');
        json_path(json, &survey->dictionary, groups.items[i].path);
        json_count(json, "samples", groups.items[i].weight.samples);
        json_count(json, "cpu_ns", groups.items[i].weight.ns);
        json_functions(json, sampling, &groups.items[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    hot_groups_free(&groups);
}

void json_sampling(struct json *json, const struct survey *survey, bool is_flat)
{
    const struct sampling *sampling = &survey->sampling;
    if (!sampling->processes)
        return;
    char *absence = sampling_absence(sampling, &survey->dictionary, survey->wanted & WANT_SAMPLES);
    bool has_failed = sampling->failure && !sampling->taken;
    json_line(json);
    json_open(json, "sampling", '{');
    json_word(json, "status", standing_name(absence ? ABSENT : ESTIMATED));
    json_number(json, "taken", has_failed ? NAN : (long double)sampling->taken);
    json_number(json, "lost", has_failed ? NAN : (long double)sampling->lost);
    if (absence) {
        json_key(json, text_of("reason"));
        json_printable(json, absence);
    } else {
        json_stacks(json, survey, is_flat);
    }
    json_close(json, '}');
    free(absence);
}

static void write_group(FILE *out, const struct survey *survey, const struct hot_group *group)
{
    struct text path = path_joined(&survey->dictionary, group->path);
    for (size_t i = 0; i < group->count; i++) {
        struct function function = function_of(group->functions[i].function);
        long double figures[FIGURES];
        figures_of(&survey->sampling, &group->functions[i], figures);
        write_csv_field(out, survey->run->id);
        csv_text(out, path);
        csv_text(out, function.name);
        csv_text(out, function.module);
        for (size_t n = 0; n < FIGURES; n++)
            csv_number(out, figures[n]);
        putc('\n', out);
    }
    text_free(path);
}

static void write_functions(const struct csv *csv, const struct survey *survey)
{
    struct hot_groups groups = hot_groups_of(&survey->sampling, &survey->dictionary,
                                             csv->options->is_flat ? HOT_BY_NAME : HOT_BY_PATH);
    for (size_t i = 0; i < groups.count; i++)
        write_group(csv->out, survey, &groups.items[i]);
    hot_groups_free(&groups);
}

void warn_without_functions(struct survey *survey)
{
    char *absence =
        sampling_absence(&survey->sampling, &survey->dictionary, survey->wanted & WANT_SAMPLES);
    if (!survey->sampling.stack_count)
        lines_add(&survey->warnings, "no hot functions: %s",
                  absence ? absence : "stacks were not sampled (see pmtap run --hook sample)");
    free(absence);
}

const struct csv_table csv_functions = {
    "run,path,name,module,self_samples,self_ns,self_share,total_samples,total_ns,total_share",
    .write_run = write_functions, .needs_samples = true};
