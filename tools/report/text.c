/* The text report: its sections in order, its footnotes, and what to try next. */
#include "report/calls.h"
#include "report/command.h"
#include "report/figures.h"
#include "report/footnotes.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/metrics.h"
#include "report/nodes.h"
#include "report/regions.h"
#include "report/report.h"
#include "report/roofline.h"
#include "report/sections.h"

#include <stdlib.h>

enum { REPEATED_PATHS = 3 };

static void write_thread_title(const struct page *page, const struct survey *survey, uint32_t slot)
{
    const struct recording *recording = survey->recording;
    const struct profile_thread *thread = profile_thread(&survey->profile, slot);
    char *line = recording->rank == NO_RANK ? NULL : string_format("rank %d, ", recording->rank);
    string_append(&line, "pid %u, thread %u", recording->process.pid, slot);
    if (thread && thread->users > 1)
        string_append(&line, " (%s in turn)", figure_counted(thread->users, "", "threads").text);
    else if (thread)
        string_append(&line, " (tid %u%s%s)", thread->tid, thread->name.length ? ", " : "",
                      thread->name.length ? mention(thread->name).text : "");
    putc('\n', page->out);
    page_say(page, 2, "%s", line);
    free(line);
}

/* Reads the run again, because the heading needed all of it and only one process is held. */
static void write_threads(const struct page *page, const struct survey *whole,
                          struct region_view view)
{
    struct survey survey;
    survey_start(&survey, whole->run, whole->dictionary.root, whole->wanted & WANT_TIMELINE);
    view.dictionary = &survey.dictionary;
    view.members = view.ranks = 1;
    view.hides_calls = false;
    view.comparison = &(struct comparison){0};
    write_region_legend(page, &view);
    while (!ferror(page->out) && survey_next(&survey)) {
        const struct call_tree *calls = &survey.process.calls;
        view.run_ns = (double)survey.process.wall_ns;
        for (size_t i = 0; i < calls->thread_count; i++) {
            struct totals totals = call_tree_thread(calls, &calls->threads[i], view.is_flat);
            struct comparison alone = {0};
            comparison_add(&alone, &totals, &survey.dictionary, survey.member);
            view.comparison = &alone;
            if (view_has_regions(&view)) {
                write_thread_title(page, &survey, calls->threads[i].slot);
                write_region_table(page, &view);
            }
            comparison_free(&alone);
            totals_free(&totals);
        }
    }
    survey_free(&survey);
}

void write_regions(const struct page *page, const struct survey *survey,
                   const struct report_options *options, struct names *notes)
{
    struct region_view view = view_of_survey(survey, options->is_flat, notes);
    view.hides_calls = !page->form; /* which lets the reader fold them */
    if (!view_has_regions(&view) && !options->root && survey->fleet.work.count) {
        if (!survey_is_imported(survey))
            names_add(notes, text_of(NO_REGIONS_NOTE));
        return;
    }
    putc('\n', page->out);
    if (!view_has_regions(&view) && options->root) {
        page_say(page, 0, "This run has no region %s.", mention(text_of(options->root)).text);
        return;
    }
    if (options->by_thread && view_has_regions(&view)) {
        write_threads(page, survey, view);
        return;
    }
    write_region_legend(page, &view);
    write_region_table(page, &view);
    if (!view_has_own_regions(&view) && !options->root)
        names_add(notes, text_of(NO_REGIONS_NOTE));
    if (!options->is_flat) {
        struct region_view by_name = view_of_survey(survey, true, notes);
        by_name.unit = view.unit;
        write_shared_names(page, &by_name);
    }
}

/* What to try next. */
struct leads {
    char *replay; /* or null */
    bool has_stacks;
};

static struct leads write_run(const struct page *page, const struct run *run,
                              const struct report_options *options, const struct lines *warnings)
{
    struct survey survey;
    survey_start(&survey, run, options->root,
                 options->shows_stacks ? 0
                                       : WANT_TREE | WANT_FLAT | WANT_WAITING | WANT_IO_STEPS |
                                             wanted_timeline(options) | wanted_samples(options));
    survey_finish(&survey);
    if (!options->shows_stacks)
        roofline_find(&survey, &options->ceilings, options->is_flat);
    write_title(page, run);
    write_overview(page, &survey);
    write_warning_lines(page, warnings);
    write_warning_lines(page, &survey.warnings);
    if (options->shows_stacks) {
        write_stack_groups(page, &survey);
    } else if (survey.processes) {
        struct names notes = {0};
        write_findings(page, &survey);
        write_regions(page, &survey, options, &notes);
        write_function_tables(page, &survey, options->is_flat, &notes);
        write_call_tables(page, &survey, &notes);
        write_waiting(page, &survey, &notes);
        write_io_tables(page, &survey, &notes);
        write_work_tables(page, &survey, &notes);
        write_roofline(page, &survey, &notes);
        if (!options->root) {
            write_device_table(page, &survey, &notes);
            write_step_table(page, &survey, &notes);
            write_sensor_table(page, &survey, &notes);
            write_node_table(page, &survey, &notes);
            write_series_tables(page, &survey);
            write_placement(page, &survey);
        }
        write_footnotes(page, &survey, &notes);
        write_resources(page, &survey);
        names_free(&notes);
    }
    struct leads leads = {suggested_replay(&survey), survey.sampling.stack_count > 0};
    survey_free(&survey);
    return leads;
}

/* The run and the paths, as the user gave them. */
static char *repeat_arguments(const struct report_options *options)
{
    char *arguments = string_format("%s", options->run ? "--run" : "");
    if (options->run)
        append_shell_word(&arguments, text_of(options->run));
    if (options->path_count > REPEATED_PATHS)
        append_shell_word(&arguments, text_of("PATH..."));
    for (size_t i = 0; i < options->path_count && options->path_count <= REPEATED_PATHS; i++)
        append_shell_path(&arguments, options->paths[i]);
    return arguments;
}

/* Commands are not broken into lines, so that they can be pasted. */
static void write_next_steps(const struct page *page, const struct run *run,
                             const struct report_options *options, struct leads leads)
{
    bool has_timeline = false, is_incomplete = false;
    for (size_t i = 0; i < run->count; i++) {
        has_timeline |= run->recordings[i]->process.has_timeline;
        is_incomplete |= run->recordings[i]->ended != ENDED_CLEAN;
    }
    char *arguments = repeat_arguments(options);
    if (run->recordings[0]->files->origin == ORIGIN_IMPORTED)
        page_say(page, 6, "Next: add --all, or --format csv --table kernels.");
    else
        page_say(page, 6, "Next: add --flat, --by thread, --root REGION%s%s or --all.",
                 run->ranks > 1 ? ", --rank N" : "", is_incomplete ? ", --stacks" : "");
    if (leads.replay)
        fprintf(page->out, "      %s %s\n", leads.replay, arguments);
    if (leads.has_stacks)
        fprintf(page->out, "      pmtap export --format folded -o run.folded %s\n", arguments);
    if (has_timeline)
        fprintf(page->out, "      pmtap export --format perfetto -o run.pftrace %s\n", arguments);
    free(arguments);
}

void report_text(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    struct page page = page_on(out);
    page.shows_all = options->shows_all;
    struct leads leads = {0};
    for (size_t i = 0; i < catalog->run_count && !ferror(out); i++) {
        if (i)
            fputs("\n\n", out);
        free(leads.replay);
        leads = write_run(&page, &catalog->runs[i], options,
                          i ? &(struct lines){0} : &catalog->warnings);
    }
    bool is_first_look = !options->root && !options->is_flat && !options->by_thread &&
                         !options->shows_stacks && !options->shows_all;
    if (is_first_look && catalog->run_count == 1)
        write_next_steps(&page, catalog->runs, options, leads);
    free(leads.replay);
}
