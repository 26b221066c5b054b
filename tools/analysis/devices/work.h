/* Kernels, copies and fills by name, with their counters, from a profile's tallies. */
#ifndef PMTAP_ANALYSIS_WORK_H
#define PMTAP_ANALYSIS_WORK_H

#include "analysis/devices/launch_matches.h"
#include "analysis/regions/call_tree.h"

struct work {
    uint32_t symbol; /* in the run's names */
    uint32_t category;
    uint32_t device;                         /* the profile's id; 0: none, or in a run's table */
    uint64_t calls, time_ns, min_ns, max_ns; /* no calls: only its counters were recorded */
    uint64_t sized_calls;                    /* those that `bytes` is the sum of */
    long double bytes;
    struct row counters; /* only amounts, as sums that are not scaled up */
};

struct work_table {
    struct work *items;
    size_t count;
    struct names keys;

    /* Of a process: the device counters that its kernels, and its regions, have. */
    uint32_t *kernel_metrics, *region_metrics;
    size_t kernel_metric_count, region_metric_count;
};

/* What the selected regions launched, by device and name, longest first. Adds all that was
 * launched to tree->launched. */
struct work_table work_of_process(struct call_tree *tree, const struct matches *matches);

/* Adds a process's table to a run's, over devices. After work_sort, no more can be added. */
void work_merge(struct work_table *run, const struct work_table *process);
void work_sort(struct work_table *table);
void work_free(struct work_table *table);

/* Of its calls and times; it has no value. `doubt` is its process's, or its run's. */
struct reading work_standing(const struct work *work, const char *doubt);

/* Scaled up to all calls. A sum is divided among `members`. */
struct reading work_counter(const struct work *work, const struct dictionary *dictionary,
                            uint32_t metric, uint32_t members);
struct reading work_formula(const struct work *work, const struct dictionary *dictionary,
                            const struct formula *formula, uint32_t members);

/* NaN if unknown. */
long double work_bytes(const struct work *work);
long double work_bytes_per_second(const struct work *work);

#endif
