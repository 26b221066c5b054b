/* How the time in each call path is spread over the members of a run. A member's time in a path is
 * its elapsed time, so that it can be set against the wall time. */
#ifndef PMTAP_ANALYSIS_COMPARISON_H
#define PMTAP_ANALYSIS_COMPARISON_H

#include "analysis/regions/series.h"
#include "analysis/regions/totals.h"

struct extremes {
    uint64_t least_ns, most_ns;
    struct member least_at, most_at;
};

/* Over the members that entered the path. */
struct spread {
    uint32_t members, ranks;
    uint32_t traced, charged; /* those with device time, and with joules */
    uint64_t most_threads, most_slots;
    double mean_ns, squared_deviations, mean_self_ns;
    double mean_longest_self_ns; /* of one thread */
    double mean_wall_ns;         /* of those members */
    struct extremes time, self;

    /* Where a member's time is a loose bound: how far mean_self_ns may be off, which is upwards for
     * a region and downwards for WHOLE_PROCESS. self.least_ns is then by the upper bound. */
    double mean_unsure_ns;
    bool has_loose_bound;

    double least_outside_share; /* of WHOLE_PROCESS: the least of any member, by the lower bound */
};

struct comparison {
    struct totals sums;
    struct spread *spreads; /* one for each row of `sums` */
    size_t count;
};

void comparison_add(struct comparison *comparison, const struct totals *totals,
                    const struct dictionary *dictionary, struct member member);
void comparison_free(struct comparison *comparison);

/* As totals_order, by mean time. */
size_t *comparison_order(const struct comparison *comparison, const struct dictionary *dictionary);

/* What a member's row adds to mean_self_ns. */
uint64_t elapsed_self_ns(const struct row *row);

double spread_deviation_ns(const struct spread *spread);

/* The mean over the members that have a value. */
struct reading comparison_reading(const struct row *row, const struct dictionary *dictionary,
                                  uint32_t metric);

/* The mean wall time, in ns, of the members that have a value; or that of a process's own row. It
 * is an estimate if it may be notably longer. */
struct reading comparison_time(const struct row *row, uint32_t metric);

/* As comparison_reading, but at the same rate for a time of `ns`. This sets a metric against one
 * that other members have. */
struct reading comparison_reading_over(const struct row *row, const struct dictionary *dictionary,
                                       uint32_t metric, long double ns);

/* Makes what was worked out from `time` as doubtful as that, for that reason before any other. */
struct reading reading_timed(struct reading reading, struct reading time);

#endif
