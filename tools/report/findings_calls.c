/* What "Look here first" says of late ranks and of libraries, and the replay to try next. */
#include "analysis/messages/library_calls.h"
#include "report/calls.h"
#include "report/command.h"
#include "report/figures.h"

#include <stdlib.h>

enum { LATE_RANK_FINDINGS = 2 };
#define SMALL_SHARE 0.01 /* of the run */
#define LARGE_SHARE 0.2
#define WIDER_GAIN 1.5

/* The totals and the timeline agree on a time to within this factor. */
#define AGREEMENT 1.05

/* The blames of one rank at and below a path. */
struct cause {
    uint32_t path;
    double ns, waiter_ns;
};

static bool is_below(const struct path *paths, uint32_t path, uint32_t top)
{
    while (paths[path].depth > paths[top].depth && top != WHOLE_PROCESS)
        path = paths[path].parent;
    return path == top;
}

static struct cause cause_at(const struct survey *survey, int32_t rank, uint32_t path)
{
    const struct waits *waits = &survey->communication.waits;
    struct cause cause = {.path = path};
    for (size_t i = 0; i < waits->blame_count; i++) {
        const struct blame *blame = &waits->blames[i];
        if (blame->rank == rank && is_below(survey->dictionary.paths, blame->path, path)) {
            cause.ns += (double)blame->ns;
            cause.waiter_ns += (double)blame->waiter_ns;
        }
    }
    return cause;
}

/* A rank with too much work is often late in all parts of it. So this goes up through the regions
 * that only compute, to the one that has most of the blame. */
static struct cause cause_of(const struct survey *survey, const struct blame *blame)
{
    const struct path *paths = survey->dictionary.paths;
    struct cause cause = {blame->path, (double)blame->ns, (double)blame->waiter_ns};
    for (uint32_t path = blame->path; path != WHOLE_PROCESS; path = paths[path].parent) {
        const struct row *row = totals_find(&survey->tree.sums, path);
        if (!row || row->library_ns)
            break;
        struct cause wider = cause_at(survey, blame->rank, path);
        cause = wider.ns > WIDER_GAIN * cause.ns ? wider : cause;
    }
    return cause;
}

/* Polls that find nothing are not on the timeline, so there their time is their caller's. */
static bool includes_polls(const struct survey *survey, const struct blame *blame)
{
    const struct comparison *tree = &survey->tree;
    const struct row *row = totals_find(&tree->sums, blame->path);
    if (!row || !row->library_ns || survey->ranks < survey->run->size)
        return false;
    const struct spread *spread = &tree->spreads[row - tree->sums.rows];
    return (double)blame->excess_ns > AGREEMENT * (double)spread->self.most_ns;
}

static void add_late_rank(const struct survey *survey, const struct blame *blame,
                          struct cause cause, const char *start, struct lines *found)
{
    const struct dictionary *dictionary = &survey->dictionary;
    const char *mark = survey->communication.doubt ? "~" : "";
    char *line = string_format("%s %d spends %s%s longer than rank %d", start, blame->rank, mark,
                               figure_duration((double)blame->excess_ns).text, blame->waiter);
    if (blame->path != WHOLE_PROCESS)
        string_append(&line, " in %s%s", mention(path_name(dictionary, blame->path)).text,
                      dictionary->paths[blame->path].library ? " (apart from waiting)" : " (self)");
    else
        string_append(&line, " outside regions");
    if (!dictionary->paths[blame->path].library && includes_polls(survey, blame))
        string_append(&line, " and in its polls that found nothing");
    char *call = with_caller(dictionary, blame->waiter_path);
    string_append(&line, "; rank %d waits %s%s for it, most in %s.", blame->waiter, mark,
                  figure_duration((double)blame->waiter_ns).text, call);
    if (cause.path != blame->path)
        string_append(&line, " With the rest of %s, all ranks together wait %s%s for it.",
                      mention(path_name(dictionary, cause.path)).text, mark,
                      figure_duration(cause.ns).text);
    else if (survey->run->ranks > 2 && blame->ns > blame->waiter_ns)
        string_append(&line, " All ranks together wait %s%s for it.", mark,
                      figure_duration(cause.ns).text);
    lines_add(found, "%s", line);
    free(call);
    free(line);
}

void find_late_ranks(const struct survey *survey, double notable_ns, struct lines *found)
{
    const struct waits *waits = &survey->communication.waits;
    const struct blame *told = NULL;
    uint32_t told_path = WHOLE_PROCESS;
    for (size_t i = 0; i < waits->blame_count && i < LATE_RANK_FINDINGS; i++) {
        const struct blame *blame = &waits->blames[i];
        struct cause cause = cause_of(survey, blame);
        bool is_told = told && told->rank == blame->rank && told_path == cause.path;
        if (blame->is_inherited || is_told || cause.waiter_ns < notable_ns)
            continue;
        bool is_reverse = told && blame->rank == told->waiter && blame->waiter == told->rank;
        add_late_rank(survey, blame, cause, is_reverse ? "At other times, rank" : "Rank", found);
        told = blame;
        told_path = cause.path;
    }
}

void find_library_time(const struct survey *survey, double run_ns, struct lines *found)
{
    const struct names *names = &survey->dictionary.names;
    struct library_calls calls = library_calls_of(survey);
    for (size_t first = 0, end = 0; first < calls.count; first = end) {
        const struct library_call *longest = &calls.items[first];
        double ns = 0, waiting_ns = 0;
        for (; end < calls.count && calls.items[end].library == longest->library; end++) {
            ns += (double)calls.items[end].time_ns / calls.members;
            waiting_ns += (double)calls.items[end].waiting_ns / calls.members;
        }
        if (ns < LARGE_SHARE * run_ns)
            continue;
        /* Calls on several threads can add up to more than the run. */
        char *line =
            string_format("Calls of %s take %s", mention(names_text(names, longest->library)).text,
                          figure_duration(ns).text);
        if (ns <= run_ns)
            string_append(&line, ", %.0f%% of the run", 100 * ns / run_ns);
        if (!survey->communication.absence)
            string_append(&line, ", and %s%.0f%% of that is waiting",
                          survey->communication.doubt ? "~" : "", 100 * waiting_ns / ns);
        lines_add(found, "%s. The longest is %s, with %s.", line,
                  mention(names_text(names, longest->name)).text,
                  figure_duration((double)longest->time_ns / calls.members).text);
        free(line);
    }
    free(calls.items);
}

char *suggested_replay(const struct survey *survey)
{
    const struct communication *communication = &survey->communication;
    const struct waits *waits = &communication->waits;
    if (communication->absence || !waits->blame_count)
        return NULL;
    char *command = string_format("%s", "pmtap replay");
    struct cause cause = cause_of(survey, waits->blames);
    uint32_t path = cause.path;
    if (path == WHOLE_PROCESS || survey->dictionary.paths[path].library ||
        cause.waiter_ns < SMALL_SHARE * (double)survey->wall_ns)
        return command;
    struct text region = path_joined(&survey->dictionary, path);
    string_append(&command, " --balance");
    append_shell_word(&command, region);
    text_free(region);
    return command;
}
