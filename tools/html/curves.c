#include "html/curves.h"

#include "html/chart.h"
#include "html/plot.h"
#include "reader/memory.h"
#include "report/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CHARTS = 8 };

/* One quantity: of each of the first few devices or nodes, and of all together. */
struct sensor_chart {
    char *caption;
    struct text unit;
    size_t order;
    bool is_of_devices;
    struct names sources;
    struct sensor_line {
        char *host, *name;
        struct buckets values;
        bool is_estimate;
    } lines[PLOT_COLOURS], all;
};

static const struct {
    const char *metric, *caption;
} captions[] = {{"power", "Power"},
                {"energy", "Power"},
                {"utilization", "Utilization"},
                {"memory-used", "Memory in use"},
                {"temperature", "Temperature"}};

/* Past the last for a node's. */
static size_t caption_number(const struct course *course, const struct profile_metric *metric)
{
    for (size_t i = 0; course->is_of_device && i < COUNT_OF(captions); i++)
        if (text_is(metric->name, captions[i].metric))
            return i;
    return COUNT_OF(captions);
}

/* Null if there is no room for another. */
static struct sensor_chart *chart_for(struct curves *curves, const struct course *course,
                                      const struct profile_metric *metric)
{
    size_t order = caption_number(course, metric);
    char *caption = order < COUNT_OF(captions)
                        ? string_format("%s", captions[order].caption)
                        : string_format("Power, from %s", mention(metric->name).text);
    struct text unit = course->is_power_from_energy ? text_of("W") : metric->unit;
    uint32_t number = names_add_joined(&curves->chart_names, text_of(caption), '\0', unit);
    if (number > curves->chart_count && number <= MOST_CHARTS)
        *APPEND(curves->charts, curves->chart_count) =
            (struct sensor_chart){string_format("%s", caption), text_copy(unit), order,
                                  .is_of_devices = course->is_of_device};
    free(caption);
    return number <= MOST_CHARTS ? &curves->charts[number - 1] : NULL;
}

/* As in the fleet, a device without a uuid is one process's alone. */
static uint32_t source_number(struct sensor_chart *chart, const struct survey *survey,
                              const struct profile_object *track)
{
    struct text uuid = track ? profile_attribute(track->attributes, "uuid") : text_of("");
    struct text place = uuid.length || !track ? uuid : track->name;
    struct figure owner =
        figure_format("%u", chart->is_of_devices && !uuid.length ? survey->processes : 0);
    struct text owned = text_joined(text_of(owner.text), '\0', place);
    uint32_t number = names_add_joined(&chart->sources, survey->recording->host, '\0', owned);
    text_free(owned);
    return number;
}

static void name_line(struct sensor_chart *chart, struct sensor_line *line,
                      const struct survey *survey, const struct profile_object *track)
{
    char *host = string_format("%s", mention(survey->recording->host).text);
    char *name = string_format("%s", track ? mention(track->name).text : "");
    for (const struct sensor_line *earlier = chart->lines; earlier < line; earlier++)
        if (strcmp(earlier->host, host) == 0 && strcmp(earlier->name, name) == 0)
            string_append(&name, " (%s)", figure_member(survey->member).text);
    line->host = host;
    line->name = name;
}

static void add_to_line(struct sensor_line *line, const struct course *course, uint64_t offset_ns)
{
    buckets_merge(&line->values, &course->values, offset_ns);
    line->is_estimate |= course->is_estimate;
}

static void add_course(struct curves *curves, const struct survey *survey,
                       const struct course *course)
{
    const struct profile *profile = survey->process.profile;
    struct sensor_chart *chart = chart_for(curves, course, profile_metric(profile, course->metric));
    if (!chart)
        return;
    const struct profile_object *track = profile_object(profile, course->track);
    uint64_t offset_ns =
        capped_difference(profile->process.start_realtime_ns, survey->run->start_realtime_ns);
    add_to_line(&chart->all, course, offset_ns);
    uint32_t number = source_number(chart, survey, track);
    if (number > PLOT_COLOURS)
        return;
    if (!chart->lines[number - 1].name)
        name_line(chart, &chart->lines[number - 1], survey, track);
    add_to_line(&chart->lines[number - 1], course, offset_ns);
}

void curves_add(struct curves *curves, const struct survey *survey)
{
    const struct history *history = &survey->process.history;
    buckets_merge(&curves->steps, &history->steps, 0);
    curves->steps_taken = capped_sum(curves->steps_taken, survey->process.steps.count);
    curves->stepping_processes += history->steps.count > 0;
    for (size_t i = 0; i < history->course_count; i++)
        if (history->courses[i].values.count)
            add_course(curves, survey, &history->courses[i]);
}

void curves_free(struct curves *curves)
{
    for (size_t i = 0; i < curves->chart_count; i++) {
        struct sensor_chart *chart = &curves->charts[i];
        for (struct sensor_line *line = chart->lines; line < chart->lines + PLOT_COLOURS; line++) {
            free(line->host);
            free(line->name);
            buckets_free(&line->values);
        }
        buckets_free(&chart->all.values);
        names_free(&chart->sources);
        text_free(chart->unit);
        free(chart->caption);
    }
    free(curves->charts);
    names_free(&curves->chart_names);
    buckets_free(&curves->steps);
}

static struct chart_line line_of(const struct sensor_line *line, const char *name)
{
    return (struct chart_line){name, &line->values, line->is_estimate ? ESTIMATED : MEASURED,
                               false};
}

static void draw_sensor(struct html *html, struct sensor_chart *sensor, const struct survey *survey)
{
    struct chart_line lines[PLOT_COLOURS];
    struct lines names = {0};
    size_t sources = sensor->sources.count;
    if (sources > PLOT_COLOURS) {
        /* Or else each point would be of whichever few were sampled just then. */
        buckets_gather(&sensor->all.values, sources * 3 / 4);
        lines_add(&names, "mean of %zu %s", sources, sensor->is_of_devices ? "devices" : "meters");
        lines[0] = line_of(&sensor->all, names.items[0]);
    }
    for (size_t i = 0; sources <= PLOT_COLOURS && i < sources; i++) {
        const struct sensor_line *line = &sensor->lines[i];
        bool names_host = survey->hosts.count > 1 || !*line->name;
        lines_add(&names, "%s%s%s", names_host ? line->host : "",
                  names_host && *line->name ? " " : "", line->name);
        lines[i] = line_of(line, names.items[i]);
    }
    html_chart(
        html,
        &(struct chart){sensor->caption, OVER_TIME, (double)survey->wall_ns, sensor->unit, true},
        lines, names.count);
    lines_free(&names);
}

static int power_first(const void *a, const void *b)
{
    const struct sensor_chart *left = a, *right = b;
    return left->order != right->order ? ORDER(left->order, right->order)
                                       : strcmp(left->caption, right->caption);
}

void html_sensor_charts(struct html *html, struct curves *curves, bool of_devices,
                        const struct survey *survey, struct names *notes)
{
    array_sort(curves->charts, curves->chart_count, sizeof *curves->charts, power_first);
    size_t drawn = 0;
    for (size_t i = 0; i < curves->chart_count; i++) {
        if (curves->charts[i].is_of_devices != of_devices)
            continue;
        if (!drawn++)
            fputs("<div class=\"gallery\">\n", html->out);
        draw_sensor(html, &curves->charts[i], survey);
    }
    if (drawn)
        fputs("</div>\n", html->out);
    size_t left_out = curves->chart_names.count - curves->chart_count;
    if (drawn && left_out)
        add_note(notes, string_format("No room for %s.",
                                      figure_counted(left_out, "more chart", "more charts").text));
}

/* Up to three parts of each step's time. */
struct step_parts {
    const char *names[3];
    struct buckets values[3];
    enum standing standings[3];
    bool is_broad[3];
};

static void draw_parts(struct html *html, const char *caption, struct step_parts *parts,
                       const struct survey *survey)
{
    struct chart_line lines[COUNT_OF(parts->values)];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = (struct chart_line){parts->names[i], &parts->values[i], parts->standings[i],
                                       parts->is_broad[i]};
    double last_step = (double)survey->steps.count - 1;
    html_chart(html, &(struct chart){caption, OVER_STEPS, last_step, text_of("ns"), false}, lines,
               COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        buckets_free(&parts->values[i]);
}

static void draw_split(struct html *html, const struct survey *survey, struct names *notes)
{
    const struct fleet *fleet = &survey->fleet;
    enum standing standing = fleet->step_standing.standing;
    if (fleet->step_count < 2)
        return;
    struct step_parts parts = {{"busy", "copying", "idle"},
                               .standings = {standing, standing, standing}};
    for (const struct fleet_step *step = fleet->steps; step < fleet->steps + fleet->step_count;
         step++) {
        const uint64_t ns[] = {step->sum.busy_ns, step->sum.copying_ns, split_idle_ns(step->sum)};
        for (size_t i = 0; i < COUNT_OF(ns); i++)
            buckets_add(&parts.values[i], step->step, (double)ns[i] / (double)step->count);
    }
    draw_parts(html, "What a device did in each step", &parts, survey);
    if (fleet->step_count < fleet->most_steps)
        add_note(notes, string_format("The devices' time is drawn for the first %zu steps.",
                                      fleet->step_count));
}

void html_step_charts(struct html *html, const struct curves *curves, const struct survey *survey,
                      struct names *notes)
{
    if (survey->steps.count < 2)
        return;
    struct figure name = figure_format("%s", "step time");
    if (curves->stepping_processes > 1)
        name = figure_format("mean of %u %s", curves->stepping_processes,
                             survey->ranks >= curves->stepping_processes ? "ranks" : "processes");
    double last_step = (double)survey->steps.count - 1;
    html_chart(html,
               &(struct chart){"Time of each step", OVER_STEPS, last_step, text_of("ns"), false},
               &(struct chart_line){name.text, &curves->steps, MEASURED, false}, 1);
    if (curves->steps.shift)
        add_note(notes, string_format("A point stands for %" PRIu64 " steps.",
                                      UINT64_C(1) << curves->steps.shift));
    uint64_t drawn = buckets_total(&curves->steps).count;
    if (drawn < curves->steps_taken)
        add_note(notes,
                 string_format("Only %" PRIu64 " of %" PRIu64 " steps are drawn: beyond %d in a "
                               "process, their times come from its timeline.",
                               drawn, curves->steps_taken, PMTAP_STEP_SAMPLES));
    draw_split(html, survey, notes);
}

void html_io_chart(struct html *html, const struct survey *survey)
{
    const struct io_steps *steps = &survey->io_steps;
    if (!survey->files.uses.count || steps->absence || steps->count < 2)
        return;
    struct step_parts parts = {
        {"the whole step", "in I/O", "not hidden by compute"},
        .standings = {MEASURED, MEASURED, io_steps_reading(steps, 0).standing},
        .is_broad[1] = true};
    for (const struct io_step *step = steps->items; step < steps->items + steps->count; step++) {
        const uint64_t ns[] = {step->time_ns, step->io_ns, step->unhidden_ns};
        for (size_t i = 0; i < COUNT_OF(ns); i++)
            buckets_add(&parts.values[i], step->number, (double)ns[i] / (double)step->ranks);
    }
    draw_parts(html, "I/O in each step", &parts, survey);
}
