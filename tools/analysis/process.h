/* All that a report says about one process. */
#ifndef PMTAP_ANALYSIS_PROCESS_H
#define PMTAP_ANALYSIS_PROCESS_H

#include "analysis/call_tree.h"
#include "analysis/series.h"

struct step_times {
    uint64_t count, total_ns, median_ns, first_ns, slowest, slowest_ns;
    bool is_median_estimated;
};

struct own_cost {
    bool is_known;
    uint64_t regions_ns, startup_ns, threads_cpu_ns;
    uint64_t busiest_ns; /* the part of regions_ns on the thread that has most */
    double share;        /* of the wall time, with only the busiest thread's regions */
};

struct open_stack {
    uint32_t slot, path;
    uint64_t open_ns; /* of the innermost region */
};

struct process {
    const struct profile *profile;
    uint64_t wall_ns;
    struct call_tree calls;
    struct totals tree, flat; /* each only if asked for */
    struct series_table series;
    struct step_times steps;
    struct own_cost cost;
    struct open_stack *stacks;
    size_t stack_count;
    uint64_t threads; /* that entered a region */
};

enum { WANT_TREE = 1, WANT_FLAT = 2 };

/* The profile must outlive the result. */
void process_analyse(struct process *process, const struct profile *profile,
                     struct dictionary *dictionary, unsigned wanted);
void process_free(struct process *process);

struct reading counter_in_row(const struct process *process, const struct counter *counter,
                              const struct row *row);

/* Sorts `values`, of which there is at least one. */
uint64_t median_of(uint64_t *values, size_t count);

#endif
