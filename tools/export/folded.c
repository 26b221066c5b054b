#include "export/folded.h"

#include "analysis/sampling/symbols.h"
#include "reader/memory.h"
#include "reader/progress.h"
#include "report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <pmtap_plugin.h>
#include <stdlib.h>
#include <string.h>

/* Nanoseconds by path, over all runs. The dictionary's names are frames as they are written. */
struct flames {
    struct dictionary frames;
    uint64_t *ns;
    size_t count;
    bool has_time;
};

struct folding {
    struct catalog *catalog;
    const struct placement *places;
    const struct trace_options *options;
    struct flames sampled, regions;
    size_t processes, with_stacks, with_steps, without_timeline;
};

static bool is_ascii_number(const char *text)
{
    return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789.")];
}

/* flamegraph.pl splits at semicolons, reads a last word that is a number as a second count, and
 * drops a suffix such as _[k]. Other readers trim spaces, and skip lines that start with #. */
static bool is_syntax(const char *name, size_t at)
{
    const char *rest = name + at + 1;
    switch (name[at]) {
    case ';':
        return true;
    case ' ':
        return !at || !*rest || is_ascii_number(rest);
    case '#':
        return !at;
    case '_':
        return rest[0] == '[' && rest[1] && strchr("kwij", rest[1]) && strcmp(rest + 2, "]") == 0;
    default:
        return false;
    }
}

static uint32_t frame_name(struct flames *flames, struct text name)
{
    char *printable = text_printable(name.length ? name : text_of("(no name)"));
    char *frame = allocate(strlen(printable) + 1, sizeof "\\xHH"), *end = frame;
    for (size_t i = 0; printable[i]; i++) {
        if (is_syntax(printable, i))
            end += snprintf(end, sizeof "\\xHH", "\\x%02x", (unsigned char)printable[i]);
        else
            *end++ = printable[i];
    }
    uint32_t number = names_add(&flames->frames.names, text_of(frame));
    free(frame);
    free(printable);
    return number;
}

static void flames_free(struct flames *flames)
{
    dictionary_free(&flames->frames);
    free(flames->ns);
}

static void add_time(struct flames *flames, uint32_t path, uint64_t ns)
{
    while (flames->count <= path)
        (void)APPEND(flames->ns, flames->count);
    flames->ns[path] = capped_sum(flames->ns[path], ns);
    flames->has_time |= ns > 0;
}

/* The flames' path for each of a run's. The caller frees it. */
static uint32_t *adopt_paths(struct flames *flames, const struct dictionary *dictionary)
{
    uint32_t *paths = allocate(dictionary->path_count, sizeof *paths);
    for (uint32_t i = 1; i < dictionary->path_count; i++)
        paths[i] = dictionary_path(&flames->frames, paths[dictionary->paths[i].parent],
                                   frame_name(flames, path_name(dictionary, i)));
    return paths;
}

static void add_regions(struct flames *flames, const struct totals *totals,
                        const struct dictionary *dictionary)
{
    uint32_t *paths = adopt_paths(flames, dictionary);
    for (size_t i = 0; i < totals->count; i++) {
        const struct row *row = &totals->rows[i];
        if (row->path != WHOLE_PROCESS && dictionary->paths[row->path].is_selected)
            add_time(flames, paths[row->path], row->self_ns);
    }
    free(paths);
}

static void add_sampled(struct flames *flames, const struct sampling *sampling,
                        const struct dictionary *dictionary)
{
    uint32_t *paths = adopt_paths(flames, dictionary);
    struct map names = {0};
    for (size_t i = 0; i < sampling->stack_count; i++) {
        const struct function_stack *stack = &sampling->stacks[i];
        uint32_t functions[PMTAP_STACK_MAX + 1], depth = 0, path = paths[stack->path];
        for (uint32_t frame = stack->frame; frame; frame = sampling->frames[frame - 1].caller)
            functions[depth++] = sampling->frames[frame - 1].function;
        while (depth--) {
            uint32_t function = functions[depth];
            if (!map_get(&names, function))
                map_set(&names, function,
                        frame_name(flames,
                                   function ? function_of(function).name : text_of("(cut short)")));
            path = dictionary_path(&flames->frames, path, map_get(&names, function));
        }
        add_time(flames, path, stack->weight.ns);
    }
    map_free(&names);
    free(paths);
}

struct self_times {
    const struct call_tree *calls;
    struct interval window;
    struct totals *totals;
};

/* A region's time in the window goes to it, and is taken from its parent. Sums wrap until that
 * parent has ended. */
static void at_region_end(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    const struct self_times *times = self;
    const struct call_tree *calls = times->calls;
    const struct timeline_region *top = &thread->stack[thread->depth - 1];
    uint64_t ns = capped_difference(end_ns < times->window.end ? end_ns : times->window.end,
                                    larger(top->begin_ns, times->window.begin));
    if (!ns)
        return;
    totals_row(times->totals, path_at(calls, position_of(calls->profile, top->node)))->self_ns +=
        ns;
    if (thread->depth > 1)
        totals_row(times->totals, path_at(calls, position_of(calls->profile, top[-1].node)))
            ->self_ns -= ns;
}

static bool selects_time(const struct trace_options *options)
{
    return options->selects_steps || options->window.begin || options->window.end != UINT64_MAX;
}

static uint64_t own_time(struct placement place, uint64_t time)
{
    return capped_difference(capped_sum(time, place.start_ns), place.start);
}

/* Returns the selected time of the survey's process, on its own clock. */
static struct interval add_selected_time(struct folding *folding, const struct survey *survey,
                                         struct totals *totals)
{
    const struct trace_options *options = folding->options;
    struct placement place = folding->places[survey->recording - folding->catalog->recordings];
    struct timeline_input input = recording_open_timeline(survey->recording, &survey->profile);
    struct interval steps = {0, UINT64_MAX};
    if (!options->selects_steps ||
        find_steps(&input, place, options->first_step, options->last_step, &steps))
        folding->with_steps++;
    else
        steps.end = 0;
    struct self_times times = {
        &survey->process.calls,
        {own_time(place, larger(steps.begin, options->window.begin)),
         own_time(place, steps.end < options->window.end ? steps.end : options->window.end)},
        totals};
    timeline_decode(&input, &(struct timeline_visitor){&times, .end = at_region_end});
    recording_close_timeline(&input);
    folding->without_timeline += !survey->profile.process.has_timeline;
    return times.window;
}

static void add_whole_time(const struct totals *tree, struct totals *totals)
{
    for (size_t i = 0; i < tree->count; i++) {
        struct row *row = totals_row(totals, tree->rows[i].path);
        row->self_ns = capped_sum(row->self_ns, tree->rows[i].self_ns);
    }
}

static void add_run(struct folding *folding, const struct run *run, const char *root)
{
    struct survey survey;
    struct sampling sampling = {0};
    struct totals totals = {0};
    survey_start(&survey, run, root, WANT_TREE);
    while (survey_next(&survey)) {
        struct interval window = {0, UINT64_MAX};
        if (selects_time(folding->options))
            window = add_selected_time(folding, &survey, &totals);
        else
            add_whole_time(&survey.process.tree, &totals);
        struct stack_samples samples =
            stack_samples_of(survey.recording, &survey.profile, &window, NULL);
        sampling_add(&sampling, &samples, &survey.process.calls, true);
        folding->processes++;
        folding->with_stacks += samples.found > 0;
        stack_samples_free(&samples);
    }
    add_regions(&folding->regions, &totals, &survey.dictionary);
    add_sampled(&folding->sampled, &sampling, &survey.dictionary);
    sampling_warn(&sampling, &survey.dictionary, &survey.warnings);
    char *absence = sampling_absence(&sampling, &survey.dictionary, true);
    if (absence && !folding->with_stacks)
        lines_add(&survey.warnings, "no sampled stacks: %s", absence);
    free(absence);
    lines_free(&survey.remarks);
    report_keep_warnings(folding->catalog, &survey);
    totals_free(&totals);
    sampling_free(&sampling);
    survey_free(&survey);
}

static void write_lines(FILE *out, const struct flames *flames)
{
    for (uint32_t path = 1; path < flames->count && !ferror(out); path++) {
        if (!flames->ns[path])
            continue;
        uint32_t *lineage = path_lineage(&flames->frames, path);
        for (uint32_t i = 0; i < flames->frames.paths[path].depth; i++)
            fprintf(out, "%s%s", i ? ";" : "", path_name(&flames->frames, lineage[i]).bytes);
        fprintf(out, " %" PRIu64 "\n", flames->ns[path]);
        free(lineage);
    }
}

static void warn_of_omissions(const struct folding *folding)
{
    struct lines *warnings = &folding->catalog->warnings;
    if (folding->with_stacks && folding->with_stacks < folding->processes)
        lines_add(warnings, "processes left out for having no sampled stack: %zu of %zu",
                  folding->processes - folding->with_stacks, folding->processes);
    if (folding->without_timeline)
        lines_add(
            warnings,
            "processes left out, because --steps, --from and --to need a timeline: %zu of %zu",
            folding->without_timeline, folding->processes);
    if (folding->with_steps && folding->with_steps < folding->processes)
        lines_add(warnings, "processes left out for having none of those steps: %zu of %zu",
                  folding->processes - folding->with_steps, folding->processes);
}

static const char *why_nothing(const struct folding *folding)
{
    if (folding->options->selects_steps && !folding->with_steps)
        return "none of those steps is on the timeline";
    return folding->with_stacks ? "no sampled stack lies in the selection"
                                : "the selection has no time in regions, and no sampled stack";
}

const char *folded_write(FILE *out, struct catalog *catalog, const struct placement *places,
                         const struct trace_options *options, const char *root)
{
    struct folding folding = {catalog, places, .options = options};
    dictionary_init(&folding.sampled.frames, NULL);
    dictionary_init(&folding.regions.frames, NULL);
    progress_begin("folding stacks", catalog->run_count);
    for (size_t i = 0; i < catalog->run_count; i++) {
        add_run(&folding, &catalog->runs[i], root);
        progress_advance(1);
    }
    progress_end();
    warn_of_omissions(&folding);
    const struct flames *chosen = folding.with_stacks ? &folding.sampled : &folding.regions;
    write_lines(out, chosen);
    flames_free(&folding.sampled);
    flames_free(&folding.regions);
    return chosen->has_time ? NULL : why_nothing(&folding);
}
