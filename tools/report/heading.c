/* The first lines of the text report. */
#include "report/command.h"
#include "report/figures.h"
#include "report/sections.h"

#include <inttypes.h>
#include <stdlib.h>

char *command_of_run(const struct run *run)
{
    char *command = string_format("%s", "");
    for (struct text rest = run->recordings[0]->command; rest.length;)
        append_shell_word(&command, text_split(&rest, '\0'));
    if (!*command && run->recordings[0]->files->origin == ORIGIN_IMPORTED)
        string_append(&command, "(imported)");
    return command;
}

void write_title(const struct page *page, const struct run *run)
{
    char *command = command_of_run(run);
    char *whole_id = text_printable(run->id), *id = shortened(whole_id, page->width / 2);
    size_t room = page->width - width_of(text_of(id)) - strlen("  run ");
    char *brief = shortened(command, room);
    fprintf(page->out, "%s%*s  run %s\n", brief, (int)(room - width_of(text_of(brief))), "", id);
    free(brief);
    free(id);
    free(whole_id);
    free(command);
}

static struct figure ranks_of(const struct survey *survey)
{
    const struct run *run = survey->run;
    if (run->is_narrowed && survey->ranks == 1)
        return figure_format("rank %d%s%.0u", run->recordings[0]->rank, run->size ? " of " : "",
                             run->size);
    if (!run->size)
        return figure_counted(survey->ranks, "rank", "ranks");
    return figure_format("%u of %s%s", survey->ranks,
                         figure_counted(run->size, "rank", "ranks").text,
                         run->is_narrowed && survey->ranks < run->ranks ? " selected" : "");
}

static void append_extent(char **line, const struct survey *survey)
{
    struct figure processes = figure_counted(survey->processes, "process", "processes");
    string_append(line, "%s", survey->ranks ? ranks_of(survey).text : processes.text);
    if (survey->ranks && survey->processes != survey->ranks)
        string_append(line, " (%s)", processes.text);
    if (survey->most_threads > 1)
        string_append(line, " x %s",
                      figure_counted(survey->most_threads, "thread", "threads").text);
    string_append(line, ", %s, %s", figure_counted(survey->hosts.count, "host", "hosts").text,
                  figure_duration((double)survey->wall_ns).text);
}

static void append_endings(char **line, const struct survey *survey)
{
    static const char *const phrases[ENDED_KINDS] = {
        [ENDED_CLEAN] = "ended clean",
        [ENDED_RECOVERED] = "incomplete and recovered",
        [ENDED_TRUNCATED] = "incomplete and truncated",
        [ENDED_RUNNING] = "still running",
    };
    for (size_t kind = 0; kind < ENDED_KINDS; kind++) {
        if (survey->ended[kind] == survey->processes)
            string_append(line, ", %s", phrases[kind]);
        else if (survey->ended[kind])
            string_append(line, ", %u %s", survey->ended[kind], phrases[kind]);
    }
}

static void write_steps(const struct page *page, const struct survey *survey)
{
    const struct step_times *steps = &survey->steps;
    bool is_shared = survey->members > 1;
    page_say(page, 0, "%s: median %s%s, first %s, slowest %s (step %" PRIu64 "%s%s).",
             figure_counted(steps->count, "step", "steps").text,
             steps->is_median_estimated ? "~" : "", figure_duration((double)steps->median_ns).text,
             figure_duration((double)steps->first_ns).text,
             figure_duration((double)steps->slowest_ns).text, steps->slowest, is_shared ? ", " : "",
             is_shared ? figure_member(survey->slowest_step_at).text : "");
}

static void write_imports(const struct page *page, const struct survey *survey)
{
    const struct import_summary *imports = &survey->imports;
    char *path = text_printable(imports->first_path);
    char *line = string_format("%s %s from %s", survey_is_imported(survey) ? "Imported" : "Joined",
                               figure_counted(imports->rows, "row", "rows").text, path);
    if (imports->files > 1)
        string_append(&line, " and %" PRIu64 " more", imports->files - 1);
    for (size_t i = 0; i < imports->formats.count; i++) {
        char *format = text_printable(imports->formats.texts[i]);
        string_append(&line, "%s%s", i ? ", " : " (", format);
        free(format);
    }
    string_append(&line, ").");
    if (survey_is_imported(survey))
        string_append(&line, " They span %s.", figure_duration((double)survey->wall_ns).text);
    else if (imports->has_regions)
        string_append(&line, " Each is in the region in which it started to run, which may not be "
                             "the one that launched it.");
    page_say(page, 0, "%s", line);
    free(line);
    free(path);
}

static void write_extent(const struct page *page, const struct survey *survey)
{
    char *line = NULL;
    append_extent(&line, survey);
    append_endings(&line, survey);
    string_append(&line, ". %s dropped.",
                  figure_counted(survey->dropped, "region", "regions").text);
    if (survey->cost.is_known) {
        struct figure percent = figure_fixed(100 * survey->cost.share, 1);
        string_append(&line, " pmtap cost %s%s%% (estimated).", *percent.text == '<' ? "" : "~",
                      percent.text);
    }
    page_say(page, 0, "%s", line);
    free(line);
}

void write_overview(const struct page *page, const struct survey *survey)
{
    if (!survey->processes)
        return;
    if (!survey_is_imported(survey))
        write_extent(page, survey);
    if (survey->imports.files)
        write_imports(page, survey);
    if (survey->steps.count)
        write_steps(page, survey);
}

void write_warning_lines(const struct page *page, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        page_say(page, 2, "Warning: %s", lines->items[i]);
}
