/* The text report's table of the I/O in each step, and what "Look here first" says of I/O. */
#include "reader/memory.h"
#include "report/io.h"
#include "report/metrics.h"
#include "report/regions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FEW_STEPS = 6, TINY_BYTES = 2048, MANY_REQUESTS = 1000 };
#define NOTABLE_SHARE 0.05
#define LARGE_SHARE 0.2

/* Step 0 holds the start-up, so a mean leaves it out. */
static size_t first_usual(const struct io_steps *steps)
{
    return steps->count > 1 && steps->items->number == 0;
}

static struct io_step usual_steps(const struct io_steps *steps)
{
    return io_steps_sum(steps->items + first_usual(steps), steps->count - first_usual(steps));
}

static void add_step(struct table *table, const struct io_steps *steps, struct figure label,
                     struct io_step step, bool has_ranks, struct names *notes)
{
    struct reading standing = io_steps_reading(steps, 0);
    double ranks = (double)step.ranks;
    struct figure unhidden = figure_duration((double)step.unhidden_ns / ranks);
    table_add_printable_row(table, label.text);
    table_add_cell(table, figure_duration((double)step.time_ns / ranks).text);
    table_add_cell(table, figure_duration((double)step.io_ns / ranks).text);
    table_add_cell(table, figure_marked(standing, unhidden, notes).text);
    table_add_cell(table, share_figure((double)step.unhidden_ns, (double)step.time_ns).text);
    if (has_ranks && step.most_ns)
        table_add_cell(table, figure_format("%s, %s", figure_duration((double)step.most_ns).text,
                                            figure_member(step.most_at).text)
                                  .text);
}

static size_t worst_step(const struct io_steps *steps)
{
    size_t worst = first_usual(steps);
    for (size_t i = worst; i < steps->count; i++)
        if ((double)steps->items[i].unhidden_ns / (double)steps->items[i].ranks >
            (double)steps->items[worst].unhidden_ns / (double)steps->items[worst].ranks)
            worst = i;
    return worst;
}

void write_io_steps(const struct page *page, const struct survey *survey, struct names *notes)
{
    static const char *const headings[] = {"time", "in I/O", "unhidden", "%step", "most unhidden"};
    const struct io_steps *steps = &survey->io_steps;
    if (!survey->files.uses.count || !survey->steps.count)
        return;
    if (steps->absence) {
        add_note(notes, string_format("No I/O by step: %s.", steps->absence));
        return;
    }
    struct table table = {.title = "I/O by step"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    size_t worst = worst_step(steps), usual = steps->count - first_usual(steps);
    bool has_ranks = steps->items[worst].ranks > 1;
    bool shows_each = page->shows_all || steps->count <= FEW_STEPS;
    for (size_t i = 0; i < steps->count; i++) {
        const char *remark = i < first_usual(steps) ? ", with start-up"
                             : i == worst && !shows_each && steps->items[i].unhidden_ns
                                 ? ", the worst"
                                 : "";
        if (shows_each || *remark)
            add_step(&table, steps,
                     figure_format("step %" PRIu64 "%s", steps->items[i].number, remark),
                     steps->items[i], has_ranks, notes);
    }
    if (usual > 1)
        add_step(&table, steps,
                 figure_format("mean of %zu%s steps", usual, first_usual(steps) ? " later" : ""),
                 usual_steps(steps), has_ranks, notes);
    if (!shows_each)
        names_add(notes, text_of(FOLDED_NOTE));
    names_add(notes,
              text_of("unhidden = some thread or worker is in an I/O call while nothing computes: "
                      "no kernel runs, and the loop is in a call, outside regions, or in one that "
                      "waits (a loader's, or one named wait, load or fetch)."));
    putc('\n', page->out);
    table_finish(&table, page);
}

/* Returns whether the steps tell how much the I/O matters. */
static bool find_unhidden(const struct io_steps *steps, struct lines *found)
{
    if (steps->absence)
        return false;
    struct io_step sum = usual_steps(steps);
    const char *mark = steps->doubt ? "~" : "";
    if ((double)sum.unhidden_ns >= NOTABLE_SHARE * (double)sum.time_ns)
        lines_add(found, "I/O that compute does not hide takes %s%s of the mean step, %s%.0f%%.",
                  mark, figure_duration((double)sum.unhidden_ns / (double)sum.ranks).text, mark,
                  100 * (double)sum.unhidden_ns / (double)sum.time_ns);
    return true;
}

/* A path that would be shortened keeps its last part, which tells files apart. */
static struct mention file_mention(const struct io_files *files, const struct io_use *use)
{
    struct text path = names_text(&files->paths, use->key), name = path;
    struct mention whole = mention(path);
    if (text_is(path, whole.text))
        return whole;
    while (path.length)
        name = text_split(&path, '/');
    return mention(name);
}

static void find_longest_file(const struct survey *survey, double run_ns, struct lines *found)
{
    const struct io_files *files = &survey->files;
    const struct io_use *longest = files->uses.items;
    for (size_t i = 0; i < files->uses.count; i++)
        if (io_use_ns(&files->uses.items[i]) > io_use_ns(longest))
            longest = &files->uses.items[i];
    double ns = (double)io_use_ns(&files->all);
    if (ns < LARGE_SHARE * run_ns)
        return;
    char *line = string_format("I/O calls take %s", figure_duration(ns).text);
    if (files->all.processes > 1)
        string_append(&line, ", summed over %u processes", files->all.processes);
    else if (ns <= run_ns)
        string_append(&line, ", %.0f%% of the %s", 100 * ns / run_ns,
                      survey->ranks > 1 ? "time of all ranks" : "run");
    lines_add(found, "%s. The file with most is %s, with %s.", line,
              file_mention(files, longest).text, figure_duration((double)io_use_ns(longest)).text);
    free(line);
}

static void find_tiny_requests(const struct io_files *files, double run_ns, struct lines *found)
{
    struct io_transfers tiny = {0};
    const struct io_use *worst = NULL;
    uint64_t worst_ns = 0;
    for (size_t i = 0; i < files->uses.count * DIRECTIONS; i++) {
        const struct io_use *use = &files->uses.items[i / DIRECTIONS];
        const struct io_transfers *moved = &use->moved[i % DIRECTIONS];
        if (!moved->bytes || moved->bytes / TINY_BYTES >= moved->calls)
            continue;
        tiny = (struct io_transfers){capped_sum(tiny.bytes, moved->bytes),
                                     capped_sum(tiny.calls, moved->calls),
                                     capped_sum(tiny.ns, moved->ns)};
        if (moved->ns > worst_ns) {
            worst = use;
            worst_ns = moved->ns;
        }
    }
    if (worst && tiny.calls >= MANY_REQUESTS && (double)tiny.ns >= NOTABLE_SHARE * run_ns)
        lines_add(found,
                  "Tiny requests take %s: %s calls move %s each on average, most of all with %s. "
                  "Fewer and larger ones would cost less.",
                  figure_duration((double)tiny.ns).text, figure_calls((double)tiny.calls).text,
                  figure_quantity((long double)tiny.bytes / tiny.calls, text_of("B")).text,
                  file_mention(files, worst).text);
}

void find_io_findings(const struct survey *survey, double run_ns, struct lines *found)
{
    if (!survey->files.uses.count || survey->dictionary.root)
        return;
    double ranks_ns = run_ns * (double)larger(survey->ranks, 1);
    size_t before = found->count;
    if (!find_unhidden(&survey->io_steps, found))
        find_longest_file(survey, ranks_ns, found);
    /* Requests that the steps hide cost nothing. */
    if (survey->io_steps.absence || found->count > before)
        find_tiny_requests(&survey->files, ranks_ns, found);
}
