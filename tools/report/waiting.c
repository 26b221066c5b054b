/* The text report on waiting: who caused it, and what it rests on. */
#include "reader/memory.h"
#include "report/calls.h"
#include "report/metrics.h"
#include "report/regions.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { USUAL_BLAMES = 6, USUAL_CLOCKS = 8 };
#define SMALL_SHARE 0.01 /* of all waiting */

static struct text place_name(const struct dictionary *dictionary, uint32_t path)
{
    return path == WHOLE_PROCESS ? text_of(OUTSIDE_REGIONS) : path_name(dictionary, path);
}

char *with_caller(const struct dictionary *dictionary, uint32_t path)
{
    uint32_t caller = dictionary->paths[path].parent;
    return string_format("%s%s%s", caller ? mention(path_name(dictionary, caller)).text : "",
                         caller ? "/" : "", mention(place_name(dictionary, path)).text);
}

static void add_waiting(struct table *table, const struct region_view *view,
                        const struct communication *communication, uint64_t ns)
{
    table_add_cell(table, figure_marked(waiting_reading(communication, ns),
                                        time_figure(view, (double)ns), view->notes)
                              .text);
    table_add_cell(table, share_figure((double)ns, (double)communication->waits.ns).text);
}

static void add_blame(struct table *table, const struct region_view *view,
                      const struct communication *communication, const struct blame *blame)
{
    char *late = with_caller(view->dictionary, blame->path);
    char *call = with_caller(view->dictionary, blame->waiter_path);
    table_add_printable_row(table, late);
    table_add_cell(table, figure_format("%d", blame->rank).text);
    add_waiting(table, view, communication, blame->ns);
    table_add_cell(table, figure_format("%u", blame->waiters).text);
    table_add_cell(table,
                   extreme_figure(view, blame->waiter_ns, (struct member){blame->waiter, 0}).text);
    table_add_cell(table, call);
    free(late);
    free(call);
}

static void add_rest(struct table *table, const struct region_view *view,
                     const struct communication *communication, const char *label, uint64_t ns)
{
    if (!ns)
        return;
    table_add_printable_row(table, label);
    table_mark_summary(table);
    table_add_cell(table, "");
    add_waiting(table, view, communication, ns);
}

static void write_blames(const struct page *page, const struct survey *survey, struct names *notes)
{
    static const char *const headings[] = {"late rank", "caused",   "%waiting",
                                           "waiters",   "max@rank", "waited in"};
    const struct communication *communication = &survey->communication;
    const struct waits *waits = &communication->waits;
    struct region_view view = view_of_survey(survey, false, notes);
    struct table table = {.title = "Waited for"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    uint64_t inherited_ns = 0, folded_ns = 0;
    size_t folded = 0;
    for (size_t i = 0; i < waits->blame_count; i++) {
        const struct blame *blame = &waits->blames[i];
        bool is_small =
            i >= USUAL_BLAMES || (i && (double)blame->ns < SMALL_SHARE * (double)waits->ns);
        if (blame->is_inherited) {
            inherited_ns = capped_sum(inherited_ns, blame->ns);
        } else if (is_small && !page->shows_all) {
            folded_ns = capped_sum(folded_ns, blame->ns);
            folded++;
        } else {
            add_blame(&table, &view, communication, blame);
        }
    }
    add_rest(&table, &view, communication, figure_format("%zu more", folded).text, folded_ns);
    add_rest(&table, &view, communication, "(its own waiting)", inherited_ns);
    if (folded_ns)
        names_add(notes, text_of(FOLDED_NOTE));
    if (table.row_count) {
        names_add(notes, text_of("caused = waiting for what the late rank did there, summed over "
                                 "all ranks."));
        putc('\n', page->out);
    }
    table_finish(&table, page);
}

static void write_counts(const struct page *page, const struct survey *survey)
{
    const struct message_counts *counts = &survey->communication.counts;
    bool is_part = survey->run->left_out || survey->dictionary.root;
    char *line = string_format("%s %s", is_part ? "In the whole run, matched" : "Matched",
                               figure_counted(counts->messages, "message", "messages").text);
    if (counts->wildcards)
        string_append(&line, " (%" PRIu64 " by a wildcard)", counts->wildcards);
    string_append(&line, " and %s; %" PRIu64 " unmatched.",
                  figure_counted(counts->collectives, "collective", "collectives").text,
                  unmatched_total(counts));
    page_say(page, 0, "%s", line);
    free(line);
}

static void add_clock(struct table *table, const struct clock_domain *domain)
{
    static const char *const ties[] = {[TIE_REFERENCE] = "the reference",
                                       [TIE_DIRECT] = "messages",
                                       [TIE_INDIRECT] = "other hosts",
                                       [TIE_ONE_WAY] = "one-way messages",
                                       [TIE_NONE] = "the wall clock"};
    bool is_known = has_uncertainty(domain);
    struct figure none = {""}, absent = {"-"}, other = domain->tie == TIE_REFERENCE ? none : absent;
    struct figure offset = figure_format("%c%s", domain->offset_ns < 0 ? '-' : '+',
                                         figure_duration(fabs((double)domain->offset_ns)).text);
    const struct figure cells[] = {
        is_known ? offset : other,
        is_known ? figure_duration((double)domain->uncertainty_ns) : other,
        is_known ? figure_format("%+.1f", domain->drift_ppm) : other,
        is_known ? figure_fixed(domain->drift_uncertainty_ppm, 1) : other,
    };
    table_add_row(table, domain->host, 0);
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_add_cell(table, cells[i].text);
    table_add_cell(table, ties[domain->tie]);
}

static uint64_t unsureness(const struct clock_domain *domain)
{
    return domain->tie == TIE_REFERENCE ? UINT64_MAX
           : has_uncertainty(domain)    ? domain->uncertainty_ns
                                        : UINT64_MAX - 1;
}

static int least_sure_first(const void *a, const void *b)
{
    const struct clock_domain *left = a, *right = b;
    return unsureness(left) != unsureness(right) ? ORDER(unsureness(right), unsureness(left))
                                                 : ORDER(left->first_process, right->first_process);
}

static void write_clocks(const struct page *page, const struct clocks *clocks, struct names *notes)
{
    static const char *const headings[] = {"offset", "within", "drift, ppm", "within",
                                           "aligned by"};
    struct clock_domain *domains = NULL;
    size_t count = 0;
    for (size_t i = 0; i < clocks->count; i++)
        if (clocks->domains[i].has_calls)
            *APPEND(domains, count) = clocks->domains[i];
    array_sort(domains, count, sizeof *domains, least_sure_first);
    struct table table = {.title = "Clocks"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    size_t shown = page->shows_all || count <= USUAL_CLOCKS + 1 ? count : USUAL_CLOCKS;
    for (size_t i = 0; count > 1 && i < shown; i++) {
        add_clock(&table, &domains[i]);
        if (i && !has_uncertainty(&domains[i]))
            names_add(notes, text_of("- absent: a clock's offset takes messages in both ways."));
    }
    if (shown < count) {
        table_add_printable_row(&table, figure_format("%zu more, as sure", count - shown).text);
        table_mark_summary(&table);
        names_add(notes, text_of(FOLDED_NOTE));
    }
    if (table.row_count)
        putc('\n', page->out);
    table_finish(&table, page);
    free(domains);
}

void write_waiting(const struct page *page, const struct survey *survey, struct names *notes)
{
    const struct communication *communication = &survey->communication;
    if (!communication->is_matched)
        return;
    write_blames(page, survey, notes);
    write_counts(page, survey);
    write_clocks(page, &communication->clocks, notes);
}
