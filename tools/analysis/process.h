/* All that a report says about one process. */
#ifndef PMTAP_ANALYSIS_PROCESS_H
#define PMTAP_ANALYSIS_PROCESS_H

#include "analysis/devices/devices.h"
#include "analysis/devices/work.h"
#include "analysis/history.h"
#include "analysis/io/io_totals.h"
#include "analysis/io/io_trace.h"
#include "analysis/sampling/stack_samples.h"
#include "reader/recording.h"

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
    uint64_t threads;   /* that entered a region */
    uint32_t *formulas; /* in the dictionary */
    size_t formula_count;
    struct stack_samples samples;
    struct history history; /* with WANT_HISTORY */

    struct io_files files;
    struct io_trace io_trace; /* with WANT_IO_STEPS, until a survey takes it */

    struct device_list devices;
    struct work_table work;
    const char *doubt;             /* why its work may be more than that, or null */
    uint64_t lost_launches;        /* at least so many launch calls have no activity */
    struct reading traced_ns;      /* the time in which devices were, or would have been, traced */
    bool has_windows;              /* a schedule or a pause left some time out */
    struct reading energy;         /* its part of its devices' */
    struct reading outside_energy; /* the part of that which was used outside regions */
    struct reading unattributed_energy; /* the part that may be any region's */

    struct node_part {
        uint32_t metric;
        struct reading whole, outside; /* its part of the node's, and what no region has of that */
    } * node_parts;
    size_t node_part_count;
};

/* With WANT_TIMELINE, that of a process with device activity, energy or a node's metrics is read.
 * With WANT_IO_STEPS too, so is that of one with the io hook. WANT_WAITING is for a survey. */
enum {
    WANT_TREE = 1,
    WANT_FLAT = 2,
    WANT_TIMELINE = 4,
    WANT_WAITING = 8,
    WANT_IO_STEPS = 16,
    WANT_SAMPLES = 32, /* the timeline is read for sampled stacks */
    WANT_HISTORY = 64
};

struct nodes;
struct notes;
struct sharing;

/* The profile must outlive the result. `notes` may be null. */
void process_analyse(struct process *process, const struct recording *recording,
                     const struct profile *profile, struct dictionary *dictionary,
                     struct sharing *sharing, struct nodes *nodes, unsigned wanted,
                     struct notes *notes);
void process_free(struct process *process);

/* NaN if unknown. */
long double process_traced_ns(const struct process *process);

struct reading counter_in_row(const struct process *process, const struct counter *counter,
                              const struct row *row);

/* Sorts `values`, of which there is at least one. */
uint64_t median_of(uint64_t *values, size_t count);

#endif
