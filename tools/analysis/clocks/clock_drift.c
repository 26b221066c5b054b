/* Fits a line to each domain's shift: above what it received, and below what it sent. */
#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { HALVINGS = 26, REFITS = 3 };
enum { ABOVE, BELOW, SIDES };

/* Slopes that leave this part of the widest gap are as good as the best. */
#define GOOD_ENOUGH 0.75

/* Limits on the shift `y` at a time `x`, which counts from the middle of the domain's calls. */
struct corridor {
    struct point {
        double x, y;
    } * points[SIDES];
    size_t counts[SIDES];
};

/* At x = 0, between the highest and the lowest line of some slope that stay in the corridor. */
struct gap {
    double top, bottom;
    bool widens; /* with the slope */
};

static struct gap gap_at(const struct corridor *corridor, double slope)
{
    double top = INFINITY, bottom = -INFINITY, top_x = 0, bottom_x = 0;
    for (size_t i = 0; i < corridor->counts[ABOVE]; i++) {
        struct point point = corridor->points[ABOVE][i];
        if (point.y - slope * point.x < top) {
            top = point.y - slope * point.x;
            top_x = point.x;
        }
    }
    for (size_t i = 0; i < corridor->counts[BELOW]; i++) {
        struct point point = corridor->points[BELOW][i];
        if (point.y - slope * point.x > bottom) {
            bottom = point.y - slope * point.x;
            bottom_x = point.x;
        }
    }
    return (struct gap){top, bottom, bottom_x > top_x};
}

static double width_at(const struct corridor *corridor, double slope)
{
    struct gap gap = gap_at(corridor, slope);
    return gap.top - gap.bottom;
}

/* The width is concave in the slope. With one side only, this finds its hull's slope at x = 0. */
static double best_slope(const struct corridor *corridor)
{
    double low = -MOST_DRIFT, high = MOST_DRIFT;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(gap_at(corridor, middle).widens ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

/* The last slope on the way from `good` to `limit` that leaves a gap of `width`. */
static double last_slope(const struct corridor *corridor, double good, double limit, double width)
{
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (good + limit) / 2;
        *(width_at(corridor, middle) >= width ? &good : &limit) = middle;
    }
    return good;
}

/* No drift is claimed unless the messages speak for one. */
static double choose_slope(const struct corridor *corridor)
{
    double best = best_slope(corridor);
    if (!corridor->counts[ABOVE] || !corridor->counts[BELOW])
        return fabs(best) < 0.99 * MOST_DRIFT ? best : 0;
    double widest = width_at(corridor, best), enough = widest - (1 - GOOD_ENOUGH) * fabs(widest);
    if (width_at(corridor, 0) >= enough)
        return 0;
    return (last_slope(corridor, best, -MOST_DRIFT, enough) +
            last_slope(corridor, best, MOST_DRIFT, enough)) /
           2;
}

static const struct groups *side_of(const struct clock_graph *graph, int side)
{
    return side == ABOVE ? &graph->leaving : &graph->entering;
}

/* From the domains of its circle that are placed; with null, from all of them. */
static struct corridor corridor_of(const struct clock_graph *graph, uint32_t domain,
                                   const bool *is_placed)
{
    const struct clock_domain *own = &graph->clocks->domains[domain];
    struct corridor corridor = {0};
    for (int side = 0; side < SIDES; side++) {
        const struct groups *edges = side_of(graph, side);
        corridor.points[side] = allocate(group_size(edges, domain), sizeof(struct point));
        for (uint32_t i = 0; i < group_size(edges, domain); i++) {
            const struct clock_bound *bound = &graph->bounds[group_items(edges, domain)[i]];
            uint32_t other = side == ABOVE ? bound->to : bound->from;
            if (!is_in_circle(graph, bound) || (is_placed && !is_placed[other]))
                continue;
            uint64_t ns = side == ABOVE ? bound->from_ns : bound->to_ns;
            double slack = bound_slack(graph->clocks, bound);
            corridor.points[side][corridor.counts[side]++] = (struct point){
                (domain_progress(own, ns) - 0.5) * domain_span(own),
                domain_shift(graph->clocks, domain, ns) + (side == ABOVE ? slack : -slack)};
        }
    }
    return corridor;
}

static void corridor_free(struct corridor *corridor)
{
    free(corridor->points[ABOVE]);
    free(corridor->points[BELOW]);
}

static void fit_domain(const struct clock_graph *graph, uint32_t domain, const bool *is_placed)
{
    struct clock_domain *own = &graph->clocks->domains[domain];
    struct corridor corridor = corridor_of(graph, domain, is_placed);
    double slope = choose_slope(&corridor);
    struct gap gap = gap_at(&corridor, slope);
    double middle = !corridor.counts[ABOVE]   ? gap.bottom
                    : !corridor.counts[BELOW] ? gap.top
                                              : (gap.top + gap.bottom) / 2;
    own->shifts[0] = middle - slope * domain_span(own) / 2;
    own->shifts[1] = middle + slope * domain_span(own) / 2;
    corridor_free(&corridor);
}

/* Domains that are bounded by the placed ones: queues[0] on some side, and queues[1] on both. */
struct frontier {
    uint32_t *queues[2];
    size_t heads[2], tails[2];
    uint8_t *sides;
    bool *is_placed;
};

static void mark_placed(const struct clock_graph *graph, struct frontier *frontier, uint32_t domain)
{
    frontier->is_placed[domain] = true;
    for (int side = 0; side < SIDES; side++) {
        const struct groups *edges = side_of(graph, side);
        for (uint32_t i = 0; i < group_size(edges, domain); i++) {
            const struct clock_bound *bound = &graph->bounds[group_items(edges, domain)[i]];
            uint32_t other = side == ABOVE ? bound->to : bound->from;
            if (!is_in_circle(graph, bound) || frontier->sides[other] & 1 << side)
                continue;
            bool has_both = frontier->sides[other] != 0;
            frontier->sides[other] |= (uint8_t)(1 << side);
            frontier->queues[has_both][frontier->tails[has_both]++] = other;
        }
    }
}

/* Outward from the roots. Returns whether some domain had to be placed from one side. */
static bool fit_outward(const struct clock_graph *graph)
{
    size_t count = graph->clocks->count;
    struct frontier frontier = {
        .queues = {allocate(count, sizeof(uint32_t)), allocate(count, sizeof(uint32_t))},
        .sides = allocate(count, sizeof *frontier.sides),
        .is_placed = allocate(count, sizeof *frontier.is_placed),
    };
    for (uint32_t i = 0; i < count; i++) {
        double *shifts = graph->clocks->domains[i].shifts;
        shifts[0] = shifts[1] = 0;
        if (graph->root_of[i] == i)
            mark_placed(graph, &frontier, i);
    }
    bool has_guessed = false;
    while (frontier.heads[0] < frontier.tails[0] || frontier.heads[1] < frontier.tails[1]) {
        bool has_both = frontier.heads[1] < frontier.tails[1];
        uint32_t domain = frontier.queues[has_both][frontier.heads[has_both]++];
        if (frontier.is_placed[domain])
            continue;
        has_guessed |= !has_both;
        fit_domain(graph, domain, frontier.is_placed);
        mark_placed(graph, &frontier, domain);
    }
    free(frontier.queues[0]);
    free(frontier.queues[1]);
    free(frontier.sides);
    free(frontier.is_placed);
    return has_guessed;
}

void fit_drifts(const struct clock_graph *graph)
{
    if (!fit_outward(graph) && fit_offsets(graph))
        return;
    for (int round = 0; round < REFITS; round++)
        for (uint32_t i = 0; i < graph->clocks->count; i++)
            if (graph->root_of[i] != i)
                fit_domain(graph, i, NULL);
}
