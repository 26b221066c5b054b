#include "report/summary.h"

#include "report/calls.h"
#include "report/command.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/nodes.h"
#include "report/regions.h"
#include "report/sections.h"

#include <stdlib.h>

/* The processes' own messages are left out: they were on stderr a moment ago. */
static void write_run(const struct page *page, const struct run *run)
{
    struct survey survey;
    survey_start(&survey, run, NULL, WANT_TREE | WANT_SAMPLES);
    survey_finish(&survey);
    write_overview(page, &survey);
    write_warning_lines(page, &survey.warnings);
    struct names notes = {0};
    struct region_view view = view_of_survey(&survey, false, &notes);
    if (view_has_regions(&view)) {
        write_region_legend(page, &view);
        write_region_table(page, &view);
    } else if (!survey.fleet.work.count) {
        page_say(page, 0, "%s", NO_REGIONS_NOTE);
    }
    write_function_tables(page, &survey, false, &notes);
    write_call_tables(page, &survey, &notes);
    write_io_tables(page, &survey, &notes);
    write_work_tables(page, &survey, &notes);
    write_device_table(page, &survey, &notes);
    write_node_table(page, &survey, &notes);
    char *note = uncounted_note(&survey.uncounted, survey.processes);
    if (note)
        page_say(page, 2, "Note: %s", note);
    free(note);
    names_free(&notes);
    survey_free(&survey);
}

static void write_summary(FILE *out, const struct catalog *catalog, const char *directory,
                          bool has_other_runs)
{
    struct page page = page_on(out);
    page.is_brief = true;
    const struct run *newest = &catalog->runs[catalog->run_count - 1];
    if (catalog->run_count > 1)
        page_say(&page, 0, "pmtap recorded %zu runs; the last one:", catalog->run_count);
    else
        fputs("pmtap recorded:\n", out);
    write_run(&page, newest);

    char *command = string_format("pmtap report%s", has_other_runs ? " --run" : "");
    if (has_other_runs)
        append_shell_word(&command, catalog->run_count > 1 ? text_of("all") : newest->id);
    append_shell_path(&command, directory);
    fprintf(out, "Full report: %s\n", command);
    free(command);
}

bool report_summary(FILE *out, const char *directory, const char *tree)
{
    struct catalog catalog;
    bool found = catalog_open(&catalog, (char *[]){(char *)directory}, 1);
    bool has_other_runs = catalog.run_count > 1;
    found = found && catalog_select(&catalog, &(struct selection){.run = "all", .tree = tree});
    if (found)
        write_summary(out, &catalog, directory, has_other_runs);
    catalog_free(&catalog);
    return found;
}
