/* The text report's tables of what lies outside the call tree. */
#include "reader/memory.h"
#include "report/figures.h"
#include "report/sections.h"
#include "report/table.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 10 };

enum column { COUNT, TOTAL, RATE, MEAN, LEAST, MOST, MOST_AT, LAST, COLUMNS };

/* The system backend's samples, which are told in a sentence. */
static const struct {
    const char *metric, *label;
} resources[] = {{"resident-memory", "Peak memory"},
                 {"cpu-time", "CPU time"},
                 {"read-bytes", "Read"},
                 {"written-bytes", "Wrote"}};

static bool is_resource(const struct series *series, const struct names *names)
{
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (text_is(names_text(names, series->name), resources[i].metric))
            return series->kind == PMTAP_NODE_SAMPLE && !series->track;
    return false;
}

static bool is_shown_with_devices(const struct series *series)
{
    return series->kind == PMTAP_NODE_SAMPLE ? series->device != 0
                                             : work_class_of(series->category) != WORK_CLASSES;
}

static struct figure value_figure(const struct survey *survey, const struct series *series,
                                  long double value)
{
    struct text unit = series_is_timed(series)
                           ? text_of("ns")
                           : names_text(&survey->dictionary.names, series->unit);
    return figure_format("%s%s", series->is_estimate ? "~" : "", figure_quantity(value, unit).text);
}

/* An increase needs two samples. */
static struct figure total_figure(const struct survey *survey, const struct series *series)
{
    if (series->kind == PMTAP_NODE_SAMPLE && series->count <= series->sources && series->sum == 0)
        return figure_format("%s", "-");
    return value_figure(survey, series, series->sum / series->sources);
}

static struct figure figure_in(enum column column, const struct survey *survey,
                               const struct series *series)
{
    bool has_spread = series->is_level || series_is_timed(series);
    if (column == COUNT)
        return figure_calls((double)series->count / series->sources);
    if (column == TOTAL && !series->is_level)
        return total_figure(survey, series);
    if (column == RATE && !has_spread && series->observed_ns > 0)
        return value_figure(survey, series, series->sum * 1e9 / series->observed_ns);
    if (column == MEAN && has_spread)
        return value_figure(survey, series, series->sum / series->count);
    if ((column == LEAST || column == MOST) && has_spread)
        return value_figure(survey, series, column == LEAST ? series->minimum : series->maximum);
    if (column == MOST_AT && has_spread && survey->members > 1)
        return figure_member(series->maximum_at);
    if (column == LAST && series->kind == PMTAP_NODE_GAUGE)
        return value_figure(survey, series, series->last);
    return (struct figure){""};
}

static void add_row(struct table *table, const struct survey *survey, const struct series *series)
{
    const struct names *names = &survey->dictionary.names;
    struct text name = names_text(names, series->name);
    struct text label =
        series->track ? text_joined(names_text(names, series->track), '/', name) : text_copy(name);
    table_add_row(table, label, 0);
    text_free(label);
    for (enum column column = COUNT; column < COLUMNS; column++)
        table_add_cell(table, figure_in(column, survey, series).text);
}

/* Values in different units cannot be ranked, so those stay in the order of their arrival. */
static int longest_first(const void *a, const void *b)
{
    const struct series *left = *(const struct series *const *)a;
    const struct series *right = *(const struct series *const *)b;
    int order = series_is_timed(left) ? ORDER(fmaxl(right->sum, 0), fmaxl(left->sum, 0)) : 0;
    return order ? order : ORDER(left, right);
}

/* Those are given with the hot functions. */
static bool counts_stacks(const struct survey *survey, const struct series *series)
{
    struct text name = names_text(&survey->dictionary.names, series->name);
    return survey->sampling.processes && series->kind == PMTAP_NODE_SAMPLE && !series->track &&
           text_is(text_split(&name, '-'), "samples");
}

static void write_kind(const struct page *page, const struct survey *survey, uint32_t kind,
                       const char *title)
{
    static const char *const headings[COLUMNS] = {"count", "total", "per second", "mean",
                                                  "min",   "max",   "max on",     "last"};
    const struct series **chosen = allocate(survey->series.count, sizeof(struct series *));
    size_t count = 0;
    for (size_t i = 0; i < survey->series.count; i++) {
        const struct series *series = &survey->series.items[i];
        if (series->kind == kind && series->count && !is_shown_with_devices(series) &&
            !series->is_of_node && !is_resource(series, &survey->dictionary.names) &&
            !counts_stacks(survey, series))
            chosen[count++] = series;
    }
    array_sort(chosen, count, sizeof(struct series *), longest_first);

    struct figure heading =
        figure_format("%s%s", title, survey->processes > 1 ? ", per process" : "");
    struct table table = {.title = heading.text};
    for (enum column column = COUNT; column < COLUMNS; column++)
        table_add_column(&table, headings[column], column == LEAST || column == MOST_AT);
    size_t shown = page->shows_all || count <= USUAL_ROWS + 1 ? count : USUAL_ROWS;
    for (size_t i = 0; i < shown; i++)
        add_row(&table, survey, chosen[i]);
    if (shown < count) {
        table_add_row(&table, text_of(figure_format("%zu more: see --all", count - shown).text), 0);
        table_mark_summary(&table);
    }
    if (count)
        putc('\n', page->out);
    table_finish(&table, page);
    free(chosen);
}

void write_series_tables(const struct page *page, const struct survey *survey)
{
    write_kind(page, survey, PMTAP_NODE_ACTIVITY, "Activities");
    write_kind(page, survey, PMTAP_NODE_SPAN, "Spans");
    write_kind(page, survey, PMTAP_NODE_GAUGE, "Gauges");
    write_kind(page, survey, PMTAP_NODE_SAMPLE, "Samples");
}

void write_resources(const struct page *page, const struct survey *survey)
{
    char *line = NULL;
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        const struct series *series =
            series_sampled(&survey->series, &survey->dictionary.names, resources[i].metric);
        if (!series || (!series->is_level && series->count <= series->sources))
            continue;
        string_append(&line, "%s%s %s", line ? " " : "", resources[i].label,
                      series->is_level ? value_figure(survey, series, series->maximum).text
                                       : total_figure(survey, series).text);
        if (series->is_level && survey->members > 1)
            string_append(&line, " (%s)", figure_member(series->maximum_at).text);
        if (!series->is_level && series->sources > 1)
            string_append(&line, " each");
        string_append(&line, ".");
    }
    if (line)
        page_say(page, 2, "%s", line);
    free(line);
}
