/* "Look here first": the few facts of a run that most deserve a look. */
#include "report/calls.h"
#include "report/figures.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/roofline.h"
#include "report/sections.h"

#include <stdlib.h>

#define NOTABLE_SHARE 0.05 /* of the run's time */
#define LARGE_SHARE 0.2

/* A region of the flat profile, and how it scores by some measure. */
struct finding {
    const struct row *row;
    const struct spread *spread;
    struct mention name;
    double score;
};

typedef double measure(const struct row *row, const struct spread *spread,
                       const struct finding *earlier);

/* Time in a library's calls is mostly an effect of what happens elsewhere. */
enum { REGIONS = 1, CALLS = 2, OUTSIDE = 4 };

static unsigned kind_of(const struct survey *survey, const struct row *row)
{
    if (row->path == WHOLE_PROCESS)
        return row->library_ns && !survey->dictionary.root ? OUTSIDE : 0;
    return !row->calls ? 0 : survey->dictionary.paths[row->path].library ? CALLS : REGIONS;
}

static struct finding highest(const struct survey *survey, unsigned kinds, measure *score_of,
                              const struct finding *earlier)
{
    struct finding best = {0};
    for (size_t i = 0; i < survey->flat.count; i++) {
        const struct row *row = &survey->flat.sums.rows[i];
        double score =
            kind_of(survey, row) & kinds ? score_of(row, &survey->flat.spreads[i], earlier) : 0;
        if (score > best.score)
            best = (struct finding){row, &survey->flat.spreads[i], .score = score};
    }
    if (best.row)
        best.name = mention(path_name(&survey->dictionary, best.row->path));
    return best;
}

/* With an earlier finding, only a gap in the opposite direction counts. */
static double rank_gap(const struct row *row, const struct spread *spread,
                       const struct finding *earlier)
{
    (void)row;
    const struct extremes *self = &spread->self;
    if (self->most_at.rank == NO_RANK || self->least_at.rank == NO_RANK ||
        (earlier && self->least_at.rank != earlier->spread->self.most_at.rank &&
         self->most_at.rank != earlier->spread->self.least_at.rank))
        return 0;
    return (double)capped_difference(self->most_ns, self->least_ns);
}

static double thread_gap(const struct row *row, const struct spread *spread,
                         const struct finding *earlier)
{
    (void)earlier;
    if (spread->most_threads < 2)
        return 0;
    return spread->mean_longest_self_ns - (double)row->self_ns / (double)row->threads;
}

static double self_time(const struct row *row, const struct spread *spread,
                        const struct finding *earlier)
{
    (void)row, (void)earlier;
    return spread->mean_self_ns;
}

/* The most self time that a region may have, if that is more than is known. */
static double unsure_self_time(const struct row *row, const struct spread *spread,
                               const struct finding *earlier)
{
    (void)row, (void)earlier;
    return spread->mean_unsure_ns > 0 ? spread->mean_self_ns + spread->mean_unsure_ns : 0;
}

static double calls_made(const struct row *row, const struct spread *spread,
                         const struct finding *earlier)
{
    (void)earlier;
    return (double)row->calls / spread->members;
}

static void append_gap(char **line, const struct finding *gap)
{
    bool is_outside = gap->row->path == WHOLE_PROCESS;
    string_append(line, "%d spends %s%s longer than rank %d %s%s", gap->spread->self.most_at.rank,
                  gap->spread->mean_unsure_ns > 0 ? "at least " : "",
                  figure_duration(gap->score).text, gap->spread->self.least_at.rank,
                  is_outside ? "outside regions and calls" : "in ",
                  is_outside ? "" : gap->name.text);
}

/* What one rank loses in one region, the others usually spend waiting in another. */
static void find_rank_imbalance(const struct survey *survey, double notable_ns, struct lines *found)
{
    struct finding gap = highest(survey, REGIONS | OUTSIDE, rank_gap, NULL);
    if (!gap.row || gap.score < notable_ns)
        return;
    char *line = string_format("%s", "Rank ");
    append_gap(&line, &gap);
    struct finding opposite = highest(survey, REGIONS | CALLS, rank_gap, &gap);
    if (gap.row->path != WHOLE_PROCESS)
        string_append(&line, " (self)");
    if (opposite.row && opposite.score >= gap.score / 2) {
        string_append(&line, "; rank ");
        append_gap(&line, &opposite);
    }
    lines_add(found, "%s.", line);
    free(line);
}

static void find_thread_imbalance(const struct survey *survey, double notable_ns,
                                  struct lines *found)
{
    struct finding gap = highest(survey, REGIONS, thread_gap, NULL);
    if (gap.row && gap.score >= notable_ns)
        lines_add(found, "In %s (self), the longest of %s takes %s more than their mean.",
                  gap.name.text, figure_counted(gap.spread->most_threads, "", "threads").text,
                  figure_duration(gap.score).text);
}

static void find_own_cost(const struct survey *survey, double notable_ns, struct lines *found)
{
    struct finding busiest = highest(survey, REGIONS | CALLS, calls_made, NULL);
    if (busiest.row && survey->cost.is_known && (double)survey->cost.busiest_ns >= notable_ns)
        lines_add(found, "Measuring adds ~%s to these times; %s is called most, %s times.",
                  figure_duration((double)survey->cost.busiest_ns).text, busiest.name.text,
                  figure_calls(busiest.score).text);
}

static void find_hot_spot(const struct survey *survey, const struct spread *whole,
                          struct lines *found)
{
    struct finding hottest = highest(survey, REGIONS, self_time, NULL);
    if (!hottest.row)
        return;
    double outside_ns = whole->mean_self_ns - whole->mean_unsure_ns;
    bool is_sure = highest(survey, REGIONS, unsure_self_time, NULL).score <= hottest.score;
    /* Unlike ranks, such processes have unlike jobs: idle workers would outweigh a busy loop. */
    bool is_mixed = whole->members > 1 && whole->ranks < whole->members;
    if (is_mixed && whole->least_outside_share > 0.5 && !survey->dictionary.root)
        lines_add(found, "At least %.0f%% of each process is outside every region.",
                  100 * whole->least_outside_share);
    else if (!is_mixed && outside_ns > whole->mean_ns / 2 && !survey->dictionary.root)
        lines_add(found, "%s%.0f%% of the run is outside every region.",
                  whole->mean_unsure_ns > 0 ? "At least " : "", 100 * outside_ns / whole->mean_ns);
    else if (hottest.score >= LARGE_SHARE * whole->mean_ns && hottest.spread->mean_wall_ns > 0)
        lines_add(found, "%s has %s %s, %.0f%% of the run.", hottest.name.text,
                  is_sure ? "the most self time:" : "a self time of at least",
                  figure_duration(hottest.score).text,
                  100 * hottest.score / hottest.spread->mean_wall_ns);
}

/* The sample hook puts the whole program into one region, whose time is no news. */
static bool is_only_sampled(const struct survey *survey)
{
    size_t regions = 0;
    for (size_t i = 0; i < survey->flat.count; i++)
        regions += kind_of(survey, &survey->flat.sums.rows[i]) == REGIONS;
    return survey->sampling.processes && regions < 2;
}

struct lines findings_of(const struct survey *survey)
{
    struct lines found = {0};
    const struct row *row = totals_find(&survey->flat.sums, WHOLE_PROCESS);
    const struct spread *whole = row ? &survey->flat.spreads[row - survey->flat.sums.rows] : NULL;
    if (!whole || whole->mean_ns <= 0)
        return found;
    find_late_ranks(survey, NOTABLE_SHARE * whole->mean_ns, &found);
    if (!found.count)
        find_rank_imbalance(survey, NOTABLE_SHARE * whole->mean_ns, &found);
    find_thread_imbalance(survey, NOTABLE_SHARE * whole->mean_ns, &found);
    if (!found.count && !is_only_sampled(survey))
        find_hot_spot(survey, whole, &found);
    find_hot_function(survey, &found);
    find_library_time(survey, whole->mean_ns, &found);
    find_io_findings(survey, whole->mean_ns, &found);
    find_device_findings(survey, &found);
    find_roofline_findings(survey, whole->mean_ns, &found);
    find_own_cost(survey, NOTABLE_SHARE * whole->mean_ns, &found);
    return found;
}

void write_findings(const struct page *page, const struct survey *survey)
{
    struct lines found = findings_of(survey);
    if (found.count)
        fputs("\nLook here first\n", page->out);
    for (size_t i = 0; i < found.count; i++)
        page_say(page, 4, "  %s", found.items[i]);
    lines_free(&found);
}
