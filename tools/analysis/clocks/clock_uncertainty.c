/* Bounds the error of each aligned clock, for any graph of hosts.
 *
 * We assume that a clock keeps one rate within a window, at most MOST_DRIFT from its root's. Its
 * error there is then a line, which is a point in the plane of (start, rise). Each window has a
 * convex polygon that holds this point: the origin for a root, and at first a box that is surely
 * large enough for the rest. No message goes back in true time, so the sender's error is at most
 * the receiver's plus the message's slack, and hence at most the largest that the receiver's
 * polygon allows, plus the slack. That cuts a half-plane off the sender's polygon, and likewise off
 * the receiver's. No cut removes the true point, so the polygons are bounds whenever we stop, and
 * whichever messages we leave out. The uncertainty is the largest error that they still allow. */
#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Limits on the work: per link on average, and the part of an error that is worth a cut. */
enum { MOST_LOOKS = 100 };
#define LEAST_GAIN 1e-3

/* Times are whole nanoseconds. */
#define ROUNDING_NS 1

enum { SENDER, RECEIVER, ENDS };

struct polygon {
    struct line {
        double start, rise;
    } * corners;
    size_t count;
};

/* The error at the sender's place is at most that at the receiver's, plus the slack. */
struct link {
    struct place {
        uint32_t polygon;
        double x; /* from 0 to 1 within the window */
    } ends[ENDS];
    double slack;
};

struct errors {
    struct polygon *polygons; /* by domain and window */
    struct link *links;
    size_t polygon_count, link_count;
};

static double error_at(struct line line, double x)
{
    return line.start + line.rise * x;
}

/* Upward for a `sign` of 1, and downward for -1. */
static double most_error(const struct polygon *polygon, double x, double sign)
{
    double most = 0;
    for (size_t i = 0; i < polygon->count; i++) {
        double error = sign * error_at(polygon->corners[i], x);
        most = error > most ? error : most;
    }
    return most;
}

static double most_either_way(const struct polygon *polygon, double x)
{
    return fmax(most_error(polygon, x, 1), most_error(polygon, x, -1));
}

/* Keeps the lines whose error at `x` is within `limit`. Returns whether that was worth it. */
static bool cut(struct polygon *polygon, double x, double sign, double limit)
{
    if (most_error(polygon, x, sign) <= limit * (1 + LEAST_GAIN))
        return false;
    struct polygon rest = {0};
    for (size_t i = 0; i < polygon->count; i++) {
        struct line a = polygon->corners[i], b = polygon->corners[(i + 1) % polygon->count];
        double over_a = sign * error_at(a, x) - limit, over_b = sign * error_at(b, x) - limit;
        if (over_a <= 0)
            *APPEND(rest.corners, rest.count) = a;
        if (over_a * over_b < 0) {
            double part = over_a / (over_a - over_b);
            *APPEND(rest.corners, rest.count) = (struct line){a.start + part * (b.start - a.start),
                                                              a.rise + part * (b.rise - a.rise)};
        }
    }
    free(polygon->corners);
    *polygon = rest;
    return true;
}

static struct place place_of(const struct clocks *clocks, uint32_t domain, uint64_t ns)
{
    double x = domain_progress(&clocks->domains[domain], ns) * clocks->windows;
    uint32_t window = (uint32_t)fmin(fmax(x, 0), clocks->windows - 1);
    return (struct place){domain * clocks->windows + window, x - window};
}

/* A bound that fails counts as just met. That only weakens it, and no polygon loses the origin. */
static void add_link(struct errors *errors, struct place from, struct place to, double slack)
{
    *APPEND(errors->links, errors->link_count) =
        (struct link){{from, to}, fmax(slack, 0) + ROUNDING_NS};
}

static void add_links(struct errors *errors, const struct clock_graph *graph)
{
    const struct clocks *clocks = graph->clocks;
    for (size_t i = 0; i < graph->bound_count; i++) {
        const struct clock_bound *bound = &graph->bounds[i];
        if (is_in_circle(graph, bound))
            add_link(errors, place_of(clocks, bound->from, bound->from_ns),
                     place_of(clocks, bound->to, bound->to_ns), bound_slack(clocks, bound));
    }
    /* A clock does not jump from one window to the next. */
    for (uint32_t i = 0; i < errors->polygon_count; i++) {
        if (i % clocks->windows) {
            add_link(errors, (struct place){i - 1, 1}, (struct place){i, 0}, 0);
            add_link(errors, (struct place){i, 0}, (struct place){i - 1, 1}, 0);
        }
    }
}

/* If the clock drifts all it can, against the fitted drift. */
static double most_rise(const struct clocks *clocks, size_t polygon)
{
    const struct clock_domain *domain = &clocks->domains[polygon / clocks->windows];
    const double *shifts = domain->shifts + polygon % clocks->windows;
    return MOST_DRIFT * domain_span(domain) / clocks->windows + fabs(shifts[1] - shifts[0]);
}

/* A path to or from a root need pass no window twice, so this is more than any can add up to. */
static double most_start(const struct errors *errors, const struct clocks *clocks)
{
    double *steps = allocate(errors->polygon_count, sizeof *steps), sum = 0;
    for (size_t i = 0; i < errors->link_count; i++) {
        double *step = &steps[errors->links[i].ends[SENDER].polygon];
        *step = fmax(*step, errors->links[i].slack);
    }
    for (size_t i = 0; i < errors->polygon_count; i++)
        sum += steps[i] + most_rise(clocks, i);
    free(steps);
    return sum;
}

static void add_boxes(struct errors *errors, const struct clock_graph *graph)
{
    double start = most_start(errors, graph->clocks);
    for (size_t i = 0; i < errors->polygon_count; i++) {
        struct polygon *polygon = &errors->polygons[i];
        size_t domain = i / graph->clocks->windows;
        double rise = most_rise(graph->clocks, i);
        const struct line box[] = {{-start, -rise}, {start, -rise}, {start, rise}, {-start, rise}};
        for (size_t k = 0; graph->root_of[domain] != domain && k < COUNT_OF(box); k++)
            *APPEND(polygon->corners, polygon->count) = box[k];
    }
}

static struct groups links_by_end(const struct errors *errors, int end)
{
    uint32_t *polygons = allocate(errors->link_count, sizeof *polygons);
    for (size_t i = 0; i < errors->link_count; i++)
        polygons[i] = errors->links[i].ends[end].polygon;
    return groups_by_number(polygons, errors->link_count, errors->polygon_count);
}

/* Outward from the roots, whose polygons have no corners. One that is cut cuts its partners. */
static void cut_all(struct errors *errors)
{
    struct groups links[ENDS] = {links_by_end(errors, SENDER), links_by_end(errors, RECEIVER)};
    size_t count = errors->polygon_count, head = 0, tail = 0;
    uint32_t *queue = allocate(count, sizeof *queue);
    bool *is_queued = allocate(count, sizeof *is_queued);
    for (uint32_t i = 0; i < count; i++) {
        is_queued[i] = !errors->polygons[i].count;
        if (is_queued[i])
            queue[tail++] = i;
    }
    for (size_t looks = 0; count && head < tail && looks < MOST_LOOKS * errors->link_count;) {
        uint32_t own = queue[head++ % count];
        is_queued[own] = false;
        for (int end = 0; end < ENDS; end++) {
            double sign = end == RECEIVER ? 1 : -1;
            for (uint32_t i = 0; i < group_size(&links[end], own); i++, looks++) {
                const struct link *link = &errors->links[group_items(&links[end], own)[i]];
                struct place other = link->ends[!end];
                double most = most_error(&errors->polygons[own], link->ends[end].x, sign);
                if (cut(&errors->polygons[other.polygon], other.x, sign, most + link->slack) &&
                    !is_queued[other.polygon]) {
                    queue[tail++ % count] = other.polygon;
                    is_queued[other.polygon] = true;
                }
            }
        }
    }
    free(is_queued);
    free(queue);
    groups_free(&links[SENDER]);
    groups_free(&links[RECEIVER]);
}

static void rate_domain(struct clock_domain *domain, const struct polygon *own, uint32_t windows)
{
    double error = 0, rise = 0;
    for (const struct polygon *each = own; each < own + windows; each++) {
        error = fmax(error, fmax(most_either_way(each, 0), most_either_way(each, 1)));
        double steepest = 0;
        for (size_t i = 0; i < each->count; i++)
            steepest = fmax(steepest, fabs(each->corners[i].rise));
        rise += steepest;
    }
    rise = fmin(rise, most_either_way(own, 0) + most_either_way(own + windows - 1, 1));
    domain->uncertainty_ns = larger(domain->uncertainty_ns, whole_uncertainty(error + ROUNDING_NS));
    /* A drift is 1 / (1 + slope) - 1, so it can differ by a little more than the slope does. */
    domain->drift_uncertainty_ppm =
        rise / domain_span(domain) * (1 + fabs(domain->drift_ppm) / 1e6) / (1 - MOST_DRIFT) * 1e6;
}

void bound_errors(const struct clock_graph *graph)
{
    struct clocks *clocks = graph->clocks;
    struct errors errors = {.polygon_count = clocks->count * clocks->windows};
    errors.polygons = allocate(errors.polygon_count, sizeof *errors.polygons);
    add_links(&errors, graph);
    add_boxes(&errors, graph);
    cut_all(&errors);
    for (size_t i = 0; i < clocks->count; i++)
        if (graph->root_of[i] != i)
            rate_domain(&clocks->domains[i], errors.polygons + i * clocks->windows,
                        clocks->windows);
    for (size_t i = 0; i < errors.polygon_count; i++)
        free(errors.polygons[i].corners);
    free(errors.polygons);
    free(errors.links);
}
