/* The report as a page: the sections of the text, with pictures among them. */
#include "html/report.h"

#include "html/curves.h"
#include "html/heat_map.h"
#include "html/icicle.h"
#include "html/roofline.h"
#include "html/waiting.h"
#include "reader/memory.h"
#include "report/calls.h"
#include "report/footnotes.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/metrics.h"
#include "report/nodes.h"
#include "report/regions.h"
#include "report/sections.h"

#include <stdlib.h>
#include <time.h>

enum { COMMAND_WIDTH = 200, TITLE_WIDTH = 60 };

struct subject {
    struct html *html;
    const struct page *page;
    const struct survey *survey;
    const struct report_options *options;
    struct heat_map *heat_map;
    struct curves *curves;
};

static void show_findings(const struct subject *subject, struct names *notes)
{
    (void)notes;
    struct lines found = findings_of(subject->survey);
    html_list(subject->html, "findings", &found);
    lines_free(&found);
}

static void show_regions(const struct subject *subject, struct names *notes)
{
    write_regions(subject->page, subject->survey, subject->options, notes);
}

static void show_icicle(const struct subject *subject, struct names *notes)
{
    html_icicle(subject->html, subject->survey, notes);
}

static void show_heat_map(const struct subject *subject, struct names *notes)
{
    html_heat_map(subject->html, subject->heat_map, subject->survey, notes);
}

static void show_functions(const struct subject *subject, struct names *notes)
{
    write_function_tables(subject->page, subject->survey, subject->options->is_flat, notes);
}

static void show_steps(const struct subject *subject, struct names *notes)
{
    html_step_charts(subject->html, subject->curves, subject->survey, notes);
    write_step_table(subject->page, subject->survey, notes);
}

static void show_devices(const struct subject *subject, struct names *notes)
{
    write_device_table(subject->page, subject->survey, notes);
    html_sensor_charts(subject->html, subject->curves, true, subject->survey, notes);
    write_sensor_table(subject->page, subject->survey, notes);
}

static void show_kernels(const struct subject *subject, struct names *notes)
{
    write_work_tables(subject->page, subject->survey, notes);
}

static void show_roofline(const struct subject *subject, struct names *notes)
{
    html_roofline(subject->html, subject->survey, notes);
}

/* In the text, the line above the call tree says this for the tables that follow it. */
static void note_unit(const struct subject *subject, struct names *notes)
{
    struct region_view view = view_of_survey(subject->survey, false, notes);
    if (subject->html->text_bytes)
        add_note(notes, string_format("%s, where a time has no unit.", view_unit_name(&view)));
}

static void show_calls(const struct subject *subject, struct names *notes)
{
    write_call_tables(subject->page, subject->survey, notes);
    note_unit(subject, notes);
}

static void show_waiting(const struct subject *subject, struct names *notes)
{
    html_waiting_charts(subject->html, subject->survey, notes);
    write_waiting(subject->page, subject->survey, notes);
    note_unit(subject, notes);
}

static void show_io(const struct subject *subject, struct names *notes)
{
    if (!subject->options->root)
        html_io_chart(subject->html, subject->survey);
    write_io_tables(subject->page, subject->survey, notes);
}

static void show_nodes(const struct subject *subject, struct names *notes)
{
    write_node_table(subject->page, subject->survey, notes);
    html_sensor_charts(subject->html, subject->curves, false, subject->survey, notes);
}

static void show_series(const struct subject *subject, struct names *notes)
{
    (void)notes;
    write_series_tables(subject->page, subject->survey);
}

static void show_placement(const struct subject *subject, struct names *notes)
{
    (void)notes;
    write_placement(subject->page, subject->survey);
}

static void show_notes(const struct subject *subject, struct names *notes)
{
    write_footnotes(subject->page, subject->survey, notes);
    write_resources(subject->page, subject->survey);
    names_free(notes);
    *notes = (struct names){0};
}

static const struct section {
    const char *title;
    void (*show)(const struct subject *subject, struct names *notes);
    bool is_of_whole_run; /* so it is left out with --root */
} sections[] = {
    {"Look here first", show_findings, false},
    {"Regions", show_regions, false},
    {"Icicle", show_icicle, false},
    {"Balance", show_heat_map, false},
    {"Functions", show_functions, false},
    {"Steps", show_steps, true},
    {"Devices", show_devices, true},
    {"Kernels", show_kernels, false},
    {"Roofline", show_roofline, false},
    {"Library calls", show_calls, false},
    {"Waiting", show_waiting, false},
    {"I/O", show_io, false},
    {"Nodes", show_nodes, true},
    {"Spans and gauges", show_series, true},
    {"Placement", show_placement, true},
    {"Notes", show_notes, false},
};

static void write_heading(struct html *html, const struct run *run)
{
    char *command = command_of_run(run), *id = text_printable(run->id);
    char *brief = html->page.shows_all ? NULL : html_shortened(command, COMMAND_WIDTH);
    char started[32] = "", *above = string_format("run %s", id);
    time_t seconds = (time_t)(run->start_realtime_ns / 1000000000);
    struct tm utc;
    if (seconds && gmtime_r(&seconds, &utc))
        strftime(started, sizeof started, ", %Y-%m-%d %H:%M UTC", &utc);
    string_append(&above, "%s", started);
    html_heading(html, above, brief ? brief : command);
    free(above);
    free(brief);
    free(id);
    free(command);
}

static void write_run(struct html *html, const struct run *run,
                      const struct report_options *options, const struct lines *warnings)
{
    struct survey survey;
    survey_start(&survey, run, options->root,
                 WANT_TREE | WANT_FLAT | WANT_WAITING | WANT_IO_STEPS | WANT_HISTORY |
                     wanted_timeline(options) | wanted_samples(options));
    struct heat_map heat_map;
    struct curves curves = {0};
    heat_map_start(&heat_map, run);
    while (survey_next(&survey)) {
        heat_map_add(&heat_map, &survey);
        curves_add(&curves, &survey);
    }
    roofline_find(&survey, &options->ceilings, options->is_flat);
    write_heading(html, run);
    write_overview(&html->page, &survey);
    html_list(html, "warnings", warnings);
    html_list(html, "warnings", &survey.warnings);
    struct subject subject = {html, &html->page, &survey, options, &heat_map, &curves};
    for (size_t i = 0; i < COUNT_OF(sections) && survey.processes; i++) {
        if (sections[i].is_of_whole_run && options->root)
            continue;
        struct names notes = {0};
        html_begin_section(html, sections[i].title);
        sections[i].show(&subject, &notes);
        html_end_section(html, &notes);
    }
    curves_free(&curves);
    heat_map_free(&heat_map);
    survey_free(&survey);
}

void report_html(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    struct html html;
    char *command = command_of_run(&catalog->runs[catalog->run_count - 1]);
    char *title = html_shortened(command, TITLE_WIDTH);
    string_append(&title, "%spmtap report", *title ? " - " : "");
    html_begin(&html, out, title, options->shows_all);
    free(title);
    free(command);
    for (size_t i = 0; i < catalog->run_count && !ferror(out); i++)
        write_run(&html, &catalog->runs[i], options, i ? &(struct lines){0} : &catalog->warnings);
    html_end(&html);
}
