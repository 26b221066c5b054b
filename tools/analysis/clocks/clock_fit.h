/* What the parts of clock alignment share. */
#ifndef PMTAP_ANALYSIS_CLOCK_FIT_H
#define PMTAP_ANALYSIS_CLOCK_FIT_H

#include "analysis/messages/message_groups.h"
#include "analysis/messages/message_store.h"

/* Each clock may be slewed by 500 ppm. */
#define MOST_DRIFT 1e-3

/* A time in one domain that was no later than a time in another. */
struct clock_bound {
    uint32_t from, to;
    uint64_t from_ns, to_ns;
};

/* Bounds as edges. In a circle, messages lead from each domain to each other. */
struct clock_graph {
    struct clocks *clocks;
    const struct clock_bound *bounds;
    size_t bound_count;
    struct groups leaving, entering; /* bounds by domain */
    struct groups circles;           /* domains; no bound leads to an earlier circle */
    uint32_t *root_of;               /* by domain: the one in its circle that the rest follow */
};

void clock_graph_init(struct clock_graph *graph, struct clocks *clocks,
                      const struct clock_bound *bounds, size_t count);
void clock_graph_free(struct clock_graph *graph);

static inline bool is_in_circle(const struct clock_graph *graph, const struct clock_bound *bound)
{
    return graph->root_of[bound->from] == graph->root_of[bound->to];
}

/* Places the domains by their wall clocks. */
void clocks_init(struct clocks *clocks, const struct messages *messages);

/* Keeps the shifts, as far as the new windows can. */
void clocks_set_windows(struct clocks *clocks, uint32_t windows);

/* From begin_ns to end_ns, and at least 1. */
double domain_span(const struct clock_domain *domain);

/* From 0 at the domain's begin_ns to 1 at its end_ns. */
double domain_progress(const struct clock_domain *domain, uint64_t ns);
double domain_shift(const struct clocks *clocks, uint32_t domain, uint64_t ns);
void domain_move(struct clocks *clocks, uint32_t domain, double ns);

/* Rounds up, and stays within the range whatever a file holds. */
uint64_t whole_uncertainty(double ns);

/* By how much a bound holds. */
double bound_slack(const struct clocks *clocks, const struct clock_bound *bound);

/* Fills in offsets and drifts from the shifts, and sets the origin. */
void clocks_conclude(struct clocks *clocks, const struct run *run);

/* Gives each domain a drift, and a first offset, in a single window. */
void fit_drifts(const struct clock_graph *graph);

/* Moves each domain to the middle of what its circle allows. Returns false, and moves none, if no
 * offsets satisfy the bounds. */
bool fit_offsets(const struct clock_graph *graph);

/* Moves whole circles as little as the bounds between them demand, and sets the ties. */
void place_circles(const struct clock_graph *graph);

/* Bends the shifts until the bounds within circles hold. Returns false if it finds no way. */
bool fit_windows(const struct clock_graph *graph);

/* Raises each domain's uncertainties to the most by which it can be off from its root. */
void bound_errors(const struct clock_graph *graph);

#endif
