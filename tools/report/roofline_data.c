/* The roofline in JSON and CSV. */
#include "analysis/sampling/demangle.h"
#include "report/devices.h"
#include "report/escape.h"
#include "report/json_process.h"
#include "report/roofline.h"

#include <math.h>
#include <stdlib.h>

static const char *const subject_names[] = {
    [SUBJECT_REGION] = "region", [SUBJECT_KERNEL] = "kernel", [SUBJECT_DEVICE] = "device"};

static struct text symbol_of(const struct survey *survey, const struct roofline_point *point)
{
    return names_text(&survey->dictionary.names, point->kernel->symbol);
}

/* The caller frees it. */
static struct text name_of(const struct survey *survey, const struct roofline_point *point)
{
    if (point->subject == SUBJECT_DEVICE)
        return text_of(device_label(survey, point->device));
    return point->kernel ? text_copy(demangled(symbol_of(survey, point)))
                         : path_joined(&survey->dictionary, point->path);
}

static long double unless_zero(long double value)
{
    return value > 0 ? value : NAN;
}

static void write_side(struct json *json, const char *key, const struct roofline_side *side)
{
    json_open(json, key, '{');
    json_reading(json, text_of("rate"), side->rate);
    json_text_or_null(json, "roof", side->roof);
    json_reading(json, text_of("peak"), side->peak);
    json_text_or_null(json, "busiest", side->busiest.name);
    json_reading(json, text_of("percent"), side->busiest.percent);
    json_close(json, '}');
}

static void write_point(struct json *json, const struct survey *survey,
                        const struct roofline_point *point)
{
    const char *bound = roofline_bound_name(point->bound);
    const struct text name = name_of(survey, point);
    json_line(json);
    json_open(json, NULL, '{');
    json_word(json, "kind", subject_names[point->subject]);
    json_text(json, "name", name);
    text_free(name);
    if (point->subject == SUBJECT_REGION)
        json_path(json, &survey->dictionary, point->path);
    if (point->kernel)
        json_text(json, "symbol", symbol_of(survey, point));
    json_word(json, "on", point->is_on_device ? "device" : "cpu");
    json_bool(json, "sum", point->is_sum);
    json_number(json, "time_ns", unless_zero(round(point->time_ns)));
    json_number(json, "cores", unless_zero(point->cores));
    json_number(json, "sharers", unless_zero(point->sharers));
    json_text(json, "unit", point->work_unit);
    json_reading(json, text_of("intensity"), point->intensity);
    json_reading(json, text_of("attainable"), point->attainable);
    write_side(json, "compute", &point->compute);
    write_side(json, "memory", &point->memory);
    json_text_or_null(json, "bound", text_of(bound ? bound : ""));
    json_close(json, '}');
}

void json_roofline(struct json *json, const struct survey *survey)
{
    const struct roofline *roofline = &survey->roofline;
    if (!roofline->count)
        return;
    json_line(json);
    json_open(json, "roofline", '{');
    json_key(json, text_of("ceilings"));
    if (roofline->ceilings)
        json_printable(json, roofline->ceilings->path);
    else
        json_null(json, NULL);
    json_open(json, "points", '[');
    for (size_t i = 0; i < roofline->count; i++)
        write_point(json, survey, &roofline->points[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_side_cells(FILE *out, const struct roofline_side *side)
{
    csv_reading(out, side->rate);
    csv_text(out, side->roof);
    csv_reading(out, side->peak);
    csv_text(out, side->busiest.name);
    csv_reading(out, side->busiest.percent);
}

static void write_rows(const struct csv *csv, const struct survey *survey)
{
    FILE *out = csv->out;
    for (size_t i = 0; i < survey->roofline.count; i++) {
        const struct roofline_point *point = &survey->roofline.points[i];
        const char *bound = roofline_bound_name(point->bound);
        const struct text name = name_of(survey, point);
        write_csv_field(out, survey->run->id);
        fprintf(out, ",%s", subject_names[point->subject]);
        csv_text(out, name);
        text_free(name);
        fprintf(out, ",%s,%d", point->is_on_device ? "device" : "cpu", point->is_sum);
        csv_number(out, unless_zero(round(point->time_ns)));
        csv_number(out, unless_zero(point->cores));
        csv_number(out, unless_zero(point->sharers));
        csv_text(out, point->work_unit);
        csv_reading(out, point->intensity);
        csv_reading(out, point->attainable);
        write_side_cells(out, &point->compute);
        write_side_cells(out, &point->memory);
        fprintf(out, ",%s\n", bound ? bound : "");
    }
}

#define READING(name) "," name "," name "_status"
#define SIDE(name)        \
    READING(name "_rate") \
    "," name "_roof" READING(name "_peak") "," name "_busiest" READING(name "_percent")

const struct csv_table csv_roofline = {
    "run,kind,name,on,sum,time_ns,cores,sharers,unit" READING("intensity") READING("attainable")
        SIDE("compute") SIDE("memory") ",bound",
    .write_run = write_rows, .wanted = WANT_TREE};
