/* For each step, the I/O time that compute does not hide. A process that takes steps is joined
 * with its workers: the other processes of its rank or, without ranks, those of its `pmtap run` or
 * its descendants. */
#ifndef PMTAP_ANALYSIS_IO_STEPS_H
#define PMTAP_ANALYSIS_IO_STEPS_H

#include "analysis/io/io_trace.h"
#include "analysis/regions/series.h"

/* Sums over the ranks that have the step. */
struct io_step {
    uint64_t number, ranks;
    uint64_t time_ns, io_ns, unhidden_ns; /* calls that overlap count once */
    uint64_t most_ns;                     /* unhidden on one rank */
    struct member most_at;
};

struct io_steps {
    struct io_step *items; /* by number, once settled */
    size_t count;
    const char *absence, *doubt; /* or null */

    /* On the way. */
    struct map by_number;
    struct io_trace *held;
    size_t held_count;
};

/* Takes over the trace. The processes of a rank come one after another. */
void io_steps_add(struct io_steps *steps, struct io_trace *trace);
void io_steps_settle(struct io_steps *steps, bool has_steps, bool reads_timeline);
void io_steps_free(struct io_steps *steps);

/* Its `ranks` counts each step of each rank. */
struct io_step io_steps_sum(const struct io_step *items, size_t count);
struct reading io_steps_reading(const struct io_steps *steps, long double ns);

#endif
