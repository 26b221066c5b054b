/* Which domains bound each other, and the offsets that follow from that. */
#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* A search for shortest paths that looks at each bound this often is going round a cycle. */
enum { MOST_LOOKS = 100 };

#define NO_CIRCLE UINT32_MAX

/* The domains in the order in which a depth-first search is done with them. */
static uint32_t *finishing_order(const struct clock_graph *graph)
{
    size_t count = graph->clocks->count, finished = 0, depth = 0;
    uint32_t *order = allocate(count, sizeof *order), *stack = allocate(count, sizeof *stack);
    uint32_t *looks = allocate(count, sizeof *looks); /* 1 + the bounds followed so far */
    for (uint32_t first = 0; first < count; first++) {
        if (!looks[first])
            looks[stack[depth++] = first] = 1;
        while (depth) {
            uint32_t domain = stack[depth - 1], next = looks[domain]++ - 1;
            if (next == group_size(&graph->leaving, domain)) {
                order[finished++] = stack[--depth];
                continue;
            }
            uint32_t to = graph->bounds[group_items(&graph->leaving, domain)[next]].to;
            if (!looks[to])
                looks[stack[depth++] = to] = 1;
        }
    }
    free(looks);
    free(stack);
    return order;
}

/* Gives `mark` to `first` and to the unmarked domains that lead to it, or that it leads to too. */
static void spread(const struct clock_graph *graph, uint32_t first, bool is_both_ways,
                   uint32_t *marks, uint32_t mark, uint32_t *stack)
{
    size_t depth = 0;
    marks[stack[depth++] = first] = mark;
    while (depth) {
        uint32_t domain = stack[--depth];
        for (int way = 0; way <= is_both_ways; way++) {
            const struct groups *edges = way ? &graph->leaving : &graph->entering;
            for (uint32_t i = 0; i < group_size(edges, domain); i++) {
                const struct clock_bound *bound = &graph->bounds[group_items(edges, domain)[i]];
                uint32_t other = way ? bound->to : bound->from;
                if (marks[other] == NO_CIRCLE)
                    marks[stack[depth++] = other] = mark;
            }
        }
    }
}

static uint32_t *no_marks(size_t count)
{
    return memset(allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

/* Kosaraju's strongly connected components. */
static void find_circles(struct clock_graph *graph)
{
    size_t count = graph->clocks->count;
    uint32_t *order = finishing_order(graph), *stack = allocate(count, sizeof *stack);
    uint32_t *circle_of = no_marks(count), circles = 0;
    for (size_t i = count; i--;)
        if (circle_of[order[i]] == NO_CIRCLE)
            spread(graph, order[i], false, circle_of, circles++, stack);
    free(stack);
    free(order);
    uint32_t reference = graph->clocks->reference, home = circle_of[reference];
    graph->circles = groups_by_number(circle_of, count, circles);
    graph->root_of = allocate(count, sizeof *graph->root_of);
    for (uint32_t circle = 0; circle < circles; circle++) {
        const uint32_t *domains = group_items(&graph->circles, circle);
        for (uint32_t i = 0; i < group_size(&graph->circles, circle); i++)
            graph->root_of[domains[i]] = circle == home ? reference : domains[0];
    }
}

void clock_graph_init(struct clock_graph *graph, struct clocks *clocks,
                      const struct clock_bound *bounds, size_t count)
{
    *graph = (struct clock_graph){.clocks = clocks, .bounds = bounds, .bound_count = count};
    uint32_t *from = allocate(count, sizeof *from), *to = allocate(count, sizeof *to);
    for (size_t i = 0; i < count; i++) {
        from[i] = bounds[i].from;
        to[i] = bounds[i].to;
    }
    graph->leaving = groups_by_number(from, count, clocks->count);
    graph->entering = groups_by_number(to, count, clocks->count);
    find_circles(graph);
}

void clock_graph_free(struct clock_graph *graph)
{
    groups_free(&graph->leaving);
    groups_free(&graph->entering);
    groups_free(&graph->circles);
    free(graph->root_of);
}

/* How far each domain can move while its root stays: back, by the bounds that lead from the root,
 * or else ahead. Null if the slacks around some cycle add up to less than nothing. */
static double *find_room(const struct clock_graph *graph, const double *slacks, bool is_back)
{
    const struct groups *edges = is_back ? &graph->leaving : &graph->entering;
    size_t count = graph->clocks->count, head = 0, tail = 0;
    double *room = allocate(count, sizeof *room);
    uint32_t *queue = allocate(count, sizeof *queue);
    bool *is_queued = allocate(count, sizeof *is_queued), is_possible = true;
    for (uint32_t i = 0; i < count; i++) {
        is_queued[i] = graph->root_of[i] == i;
        room[i] = is_queued[i] ? 0 : INFINITY;
        if (is_queued[i])
            queue[tail++] = i;
    }
    for (size_t looks = 0; count && head < tail && is_possible;) {
        uint32_t domain = queue[head++ % count];
        is_queued[domain] = false;
        for (uint32_t i = 0; i < group_size(edges, domain); i++, looks++) {
            uint32_t number = group_items(edges, domain)[i];
            const struct clock_bound *bound = &graph->bounds[number];
            uint32_t other = is_back ? bound->to : bound->from;
            if (!is_in_circle(graph, bound) || room[domain] + slacks[number] >= room[other] - 1e-3)
                continue;
            room[other] = room[domain] + slacks[number];
            is_possible &= graph->root_of[other] != other;
            if (!is_queued[other])
                queue[tail++ % count] = other;
            is_queued[other] = true;
        }
        is_possible &= looks <= MOST_LOOKS * graph->bound_count;
    }
    free(is_queued);
    free(queue);
    if (is_possible)
        return room;
    free(room);
    return NULL;
}

/* Both extremes satisfy every bound, and so does their mean. */
bool fit_offsets(const struct clock_graph *graph)
{
    struct clocks *clocks = graph->clocks;
    double *slacks = allocate(graph->bound_count, sizeof *slacks);
    for (size_t i = 0; i < graph->bound_count; i++)
        slacks[i] = bound_slack(clocks, &graph->bounds[i]);
    double *back = find_room(graph, slacks, true);
    double *ahead = back ? find_room(graph, slacks, false) : NULL;
    bool is_possible = ahead != NULL;
    for (uint32_t i = 0; i < clocks->count && is_possible; i++)
        domain_move(clocks, i, (ahead[i] - back[i]) / 2);
    free(ahead);
    free(back);
    free(slacks);
    return is_possible;
}

/* Moves a circle back until the bounds that leave it hold, or ahead for those that enter it. */
static void give_way(const struct clock_graph *graph, size_t circle, bool is_back,
                     const uint32_t *upstream)
{
    const struct groups *edges = is_back ? &graph->leaving : &graph->entering;
    const uint32_t *domains = group_items(&graph->circles, circle);
    uint32_t size = group_size(&graph->circles, circle);
    double lacking = 0;
    for (uint32_t i = 0; i < size; i++) {
        for (uint32_t k = 0; k < group_size(edges, domains[i]); k++) {
            const struct clock_bound *bound = &graph->bounds[group_items(edges, domains[i])[k]];
            if (!is_in_circle(graph, bound) && (!is_back || upstream[bound->to] != NO_CIRCLE))
                lacking = fmax(lacking, ceil(-bound_slack(graph->clocks, bound)));
        }
    }
    for (uint32_t i = 0; i < size; i++)
        domain_move(graph->clocks, domains[i], is_back ? -lacking : lacking);
}

static bool has_bound_with(const struct clock_graph *graph, const struct groups *edges,
                           uint32_t domain, uint32_t other)
{
    for (uint32_t i = 0; i < group_size(edges, domain); i++) {
        const struct clock_bound *bound = &graph->bounds[group_items(edges, domain)[i]];
        if (bound->from == other || bound->to == other)
            return true;
    }
    return false;
}

static enum clock_tie tie_of(const struct clock_graph *graph, uint32_t domain, bool is_linked)
{
    uint32_t reference = graph->clocks->reference;
    if (domain == reference)
        return TIE_REFERENCE;
    if (graph->root_of[domain] != reference)
        return is_linked ? TIE_ONE_WAY : TIE_NONE;
    return has_bound_with(graph, &graph->leaving, domain, reference) &&
                   has_bound_with(graph, &graph->entering, domain, reference)
               ? TIE_DIRECT
               : TIE_INDIRECT;
}

/* The reference stays, so those whose messages reach it go back, and all others ahead. */
void place_circles(const struct clock_graph *graph)
{
    struct clocks *clocks = graph->clocks;
    uint32_t *upstream = no_marks(clocks->count), *linked = no_marks(clocks->count);
    uint32_t *stack = allocate(clocks->count, sizeof *stack);
    spread(graph, clocks->reference, false, upstream, 0, stack);
    spread(graph, clocks->reference, true, linked, 0, stack);
    for (size_t i = graph->circles.count; i--;)
        if (upstream[*group_items(&graph->circles, i)] != NO_CIRCLE)
            give_way(graph, i, true, upstream);
    for (size_t i = 0; i < graph->circles.count; i++)
        if (upstream[*group_items(&graph->circles, i)] == NO_CIRCLE)
            give_way(graph, i, false, upstream);
    for (uint32_t i = 0; i < clocks->count; i++)
        clocks->domains[i].tie = tie_of(graph, i, linked[i] != NO_CIRCLE);
    free(stack);
    free(linked);
    free(upstream);
}
