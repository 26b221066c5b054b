/* Solves the bounds for the shifts at the windows' edges by relaxation: a bound that fails moves
 * the four edges around its two times a little more than it needs. */
#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SWEEPS = 2000, FEWEST_SWEEPS = 20, MOST_LOOKS = 4000000 };
enum { FIRST_MARGIN_NS = 16, LAST_MARGIN_NS = 1 << 24 };

#define OVERSHOOT 1.7

/* A clock that seems to change its rate by more than this is explaining away a wrong match. */
#define STEEPEST 0.05

struct lever {
    double *shifts; /* the edges before and after */
    double weights[2];
};

static struct lever lever_at(const struct clock_graph *graph, uint32_t domain, uint64_t ns)
{
    const struct clock_domain *own = &graph->clocks->domains[domain];
    uint32_t windows = graph->clocks->windows;
    double place = fmin(fmax(domain_progress(own, ns), 0), 1) * windows;
    uint32_t window = place < windows ? (uint32_t)place : windows - 1;
    if (graph->root_of[domain] == domain)
        return (struct lever){own->shifts, {0, 0}};
    return (struct lever){own->shifts + window, {window + 1 - place, place - window}};
}

static bool sweep_holds(const struct clock_graph *graph, double margin)
{
    bool holds = true;
    for (size_t i = 0; i < graph->bound_count; i++) {
        const struct clock_bound *bound = &graph->bounds[i];
        double lacking = margin - bound_slack(graph->clocks, bound);
        if (lacking <= 0 || !is_in_circle(graph, bound))
            continue;
        holds = false;
        struct lever from = lever_at(graph, bound->from, bound->from_ns);
        struct lever to = lever_at(graph, bound->to, bound->to_ns);
        double norm = 0;
        for (int k = 0; k < 2; k++)
            norm += from.weights[k] * from.weights[k] + to.weights[k] * to.weights[k];
        double step = (OVERSHOOT * lacking + 1) / norm;
        for (int k = 0; k < 2; k++) {
            from.shifts[k] -= step * from.weights[k];
            to.shifts[k] += step * to.weights[k];
        }
    }
    return holds;
}

static bool is_plausible(const struct clocks *clocks)
{
    for (size_t i = 0; i < clocks->count; i++) {
        const struct clock_domain *domain = &clocks->domains[i];
        double width = (double)(domain->end_ns - domain->begin_ns) / clocks->windows;
        double most = width * (clocks->windows == 1 ? MOST_DRIFT : STEEPEST);
        for (uint32_t k = 0; k < clocks->windows; k++)
            if (fabs(domain->shifts[k + 1] - domain->shifts[k]) > most)
                return false;
    }
    return true;
}

/* Leaves the shifts as they were if it fails. */
static bool relax(const struct clock_graph *graph, double margin)
{
    const struct clocks *clocks = graph->clocks;
    size_t edges = clocks->windows + 1;
    double *saved = allocate(clocks->count * edges, sizeof *saved);
    for (size_t i = 0; i < clocks->count; i++)
        memcpy(saved + i * edges, clocks->domains[i].shifts, edges * sizeof *saved);
    size_t sweeps = larger(MOST_LOOKS / (graph->bound_count + 1), FEWEST_SWEEPS);
    bool holds = false;
    for (size_t i = 0; i < sweeps && i < MOST_SWEEPS && !holds; i++)
        holds = sweep_holds(graph, margin);
    holds = holds && is_plausible(clocks);
    for (size_t i = 0; i < clocks->count && !holds; i++)
        memcpy(clocks->domains[i].shifts, saved + i * edges, edges * sizeof *saved);
    free(saved);
    return holds;
}

/* The first solution has messages that take no time. Asking for more finds the middle. */
bool fit_windows(const struct clock_graph *graph)
{
    if (!relax(graph, 0))
        return false;
    for (uint32_t margin = FIRST_MARGIN_NS; margin <= LAST_MARGIN_NS && relax(graph, margin);)
        margin += margin / 2;
    return true;
}
