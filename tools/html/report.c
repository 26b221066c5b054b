/* The report as a page: the sections of the text, with pictures among them. */
#include "html/report.h"

#include "html/document.h"
#include "html/roofline.h"
#include "report/calls.h"
#include "report/footnotes.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/nodes.h"
#include "report/sections.h"

#include <stdlib.h>

struct subject {
    struct html *html;
    const struct page *page;
    const struct survey *survey;
    const struct report_options *options;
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

static void show_functions(const struct subject *subject, struct names *notes)
{
    write_function_tables(subject->page, subject->survey, subject->options->is_flat, notes);
}

static void show_steps(const struct subject *subject, struct names *notes)
{
    write_step_table(subject->page, subject->survey, notes);
}

static void show_devices(const struct subject *subject, struct names *notes)
{
    write_device_table(subject->page, subject->survey, notes);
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

static void show_calls(const struct subject *subject, struct names *notes)
{
    write_call_tables(subject->page, subject->survey, notes);
}

static void show_waiting(const struct subject *subject, struct names *notes)
{
    write_waiting(subject->page, subject->survey, notes);
}

static void show_io(const struct subject *subject, struct names *notes)
{
    write_io_tables(subject->page, subject->survey, notes);
}

static void show_nodes(const struct subject *subject, struct names *notes)
{
    write_node_table(subject->page, subject->survey, notes);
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

static void write_run(struct html *html, const struct run *run,
                      const struct report_options *options, const struct lines *warnings)
{
    struct survey survey;
    survey_start(&survey, run, options->root,
                 WANT_TREE | WANT_FLAT | WANT_WAITING | WANT_IO_STEPS | wanted_timeline(options) |
                     wanted_samples(options));
    survey_finish(&survey);
    roofline_find(&survey, &options->ceilings, options->is_flat);
    char *command = command_of_run(run), *id = text_printable(run->id);
    html_heading(html, id, command);
    write_overview(&html->page, &survey);
    html_list(html, "warnings", warnings);
    html_list(html, "warnings", &survey.warnings);
    struct subject subject = {html, &html->page, &survey, options};
    for (size_t i = 0; i < sizeof sections / sizeof *sections && survey.processes; i++) {
        if (sections[i].is_of_whole_run && options->root)
            continue;
        struct names notes = {0};
        html_begin_section(html, sections[i].title);
        sections[i].show(&subject, &notes);
        html_end_section(html, &notes);
    }
    free(id);
    free(command);
    survey_free(&survey);
}

void report_html(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    struct html html;
    html_begin(&html, out, "pmtap report", options->shows_all);
    for (size_t i = 0; i < catalog->run_count && !ferror(out); i++)
        write_run(&html, &catalog->runs[i], options, i ? &(struct lines){0} : &catalog->warnings);
    html_end(&html);
}
