/* Calls, time and metrics by call path, for a thread, a process, a rank or a run. */
#ifndef PMTAP_ANALYSIS_TOTALS_H
#define PMTAP_ANALYSIS_TOTALS_H

#include "analysis/dictionary.h"

/* In how many calls a counter was read, and the same with each call weighted by the share of its
 * time in which a multiplexed counter ran. */
struct coverage {
    uint64_t read;
    double weight;
};

/* The measurements of a device's counter, or the parts of a node's total, in a row and its
 * children. */
struct measurements {
    uint64_t count;
    double ns; /* the time that the value stands for; 0: unknown */
    double
        weight; /* of a level, whose value is a weighted sum; for a node, the main thread's time */
    const char *absence; /* why some region got no part of a node's total */
    bool are_of_kernels; /* and not of the regions themselves */
    bool are_estimates, are_scaled;
};

/* One metric in one row. A long double holds any 64-bit count exactly, and sums cannot wrap. */
struct amount {
    long double value; /* includes children */
    uint32_t metric;
    uint32_t sources;                      /* in a run's totals: the ranks that have a value */
    double sources_ns, sources_ceiling_ns; /* the sums of their elapsed_ns and ceiling_ns */
    struct coverage own;
    struct coverage joined; /* of the calls that pmtap_begin_in put below this row */
    bool is_scaled, is_estimate, was_unscheduled;
    struct measurements measurements;
};

/* Collectives count as kernels. */
enum work_class { KERNELS, COPIES, FILLS, WORK_CLASSES };

/* What was launched on devices, and the energy that is charged for it. Both include children. */
struct device_use {
    uint64_t calls[WORK_CLASSES], ns[WORK_CLASSES];
    uint64_t measurements; /* of regions themselves */
    long double joules;
    bool is_traced, is_charged;
    bool is_unfinished;        /* its process did not end cleanly, which `doubt` says */
    const char *doubt;         /* why calls and times may be too low, or null */
    const char *energy_reason; /* why the joules are estimated or absent; null without devices */
};

void device_use_add(struct device_use *into, const struct device_use *more);
uint64_t device_use_ns(const struct device_use *use);

/* The instants, in ns, between which a row's time was spent. Zero in a row without time. */
struct presence {
    uint64_t begin, end;
};

/* Why a row's counts may be too low. */
enum { COUNTS_LACK_PATHS = 1, COUNTS_LACK_THREADS = 2, COUNTS_MISPLACED = 4 };

struct row {
    uint32_t path;
    uint64_t calls, unfinished, threads, joined_calls;
    uint64_t time_ns, self_ns; /* summed over threads */
    uint64_t longest_ns;       /* on one thread */
    uint64_t elapsed_ns;       /* a lower bound of the wall time */
    uint64_t ceiling_ns;       /* an upper bound of it */
    uint64_t unsure_ns;  /* of WHOLE_PROCESS: the part of self_ns that may have been in regions */
    uint64_t read_ns;    /* the calibrated cost of reading counters, once for each call */
    uint64_t slots;      /* the thread slots that add to its values, so the most that ran at once */
    uint64_t library_ns; /* in libraries' calls, with its children, summed over threads */
    uint64_t bytes_out, bytes_in; /* of a library's call */
    struct presence presence;
    unsigned count_doubts;
    bool is_recursive;
    struct device_use device;
    struct amount *amounts; /* by metric */
    size_t amount_count;
};

struct totals {
    struct row *rows;
    size_t count;
    struct map by_path;
};

/* Adds the row if need be, which moves the others. */
struct row *totals_row(struct totals *totals, uint32_t path);
const struct row *totals_find(const struct totals *totals, uint32_t path);
void totals_free(struct totals *totals);

/* Whether a row has calls of its own to list. */
static inline bool row_is_region(const struct row *row)
{
    return row->path != WHOLE_PROCESS && row->calls;
}

/* Whether a wall time may be notably longer than its lower bound. */
static inline bool is_loose_bound(double elapsed_ns, double ceiling_ns)
{
    return ceiling_ns > 1.05 * elapsed_ns;
}

struct amount *row_amount(struct row *row, uint32_t metric);
const struct amount *row_find(const struct row *row, uint32_t metric);
void row_lower_ceiling(struct row *row, uint64_t ns); /* never below elapsed_ns */
void presence_add(struct presence *into, struct presence more);
void coverage_add(struct coverage *into, struct coverage more);

/* The parts of a row that a merge takes. */
enum {
    MERGE_CALLS = 1,       /* calls, time and the coverage of those calls */
    MERGE_VALUES = 2,      /* what includes children */
    MERGE_SAME_THREAD = 4, /* the two rows ran one after the other */
};
void row_merge(struct row *into, const struct row *from, unsigned parts);

/* Adds the totals of other threads. */
void totals_merge(struct totals *into, const struct totals *from);

/* Row numbers with each parent before its children, and the longest sibling first. `times` has one
 * for each row, or is null for elapsed_ns. The caller frees the result. */
size_t *totals_order(const struct totals *totals, const struct dictionary *dictionary,
                     const double *times);

enum standing { MEASURED, ESTIMATED, ABSENT };

struct reading {
    enum standing standing;
    long double value;
    double coverage;    /* 0 to 1, or NaN if unknown */
    struct text reason; /* empty if measured */
};

/* Works a formula out for a device or a host. Returns false if it does not apply there. */
typedef bool formula_finder(const void *subject, const struct dictionary *dictionary,
                            const struct formula *formula, struct reading *reading);

const char *standing_name(enum standing standing);

static inline struct reading reading_absent(const char *reason)
{
    return (struct reading){ABSENT, .reason = text_of(reason)};
}

static inline struct reading reading_measured(long double value)
{
    return (struct reading){MEASURED, value, 1, text_of("")};
}

/* Makes a reading that has a value an estimate, and keeps any earlier reason for that. */
struct reading reading_doubted(struct reading reading, const char *reason);

/* Adds a device's figure to those of `count` others. A sum that lacks some is an estimate. */
void reading_add(struct reading *sum, struct reading more, size_t *count);

struct reading device_time_reading(const struct device_use *use);
struct reading energy_reading(const struct device_use *use);

/* Of a device's counter that should have been measured `wanted` times. */
struct reading device_counter_reading(const struct amount *amount, const struct metric *metric,
                                      uint64_t wanted, struct text reason);

struct reading node_part_reading(const struct amount *amount);

/* `reason` is what the backend said of the metric, or empty. */
struct reading row_reading(const struct row *row, const struct dictionary *dictionary,
                           uint32_t metric, struct text reason);

#endif
