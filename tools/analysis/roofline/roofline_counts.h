/* The operations and bytes that a program counts itself. */
#ifndef PMTAP_ANALYSIS_ROOFLINE_COUNTS_H
#define PMTAP_ANALYSIS_ROOFLINE_COUNTS_H

#include "analysis/roofline/roofline.h"

enum work_count { COUNT_DOUBLE, COUNT_SINGLE, COUNT_BYTES, WORK_COUNTS };

struct work_counts {
    const struct dictionary *dictionary;
    uint32_t metrics[WORK_COUNTS]; /* + 1, or 0 */
};

struct work_counts work_counts_of(const struct dictionary *dictionary);

/* Of all kinds together, which serves only to compare a row with its children. */
long double counts_sum(const struct work_counts *counts, const struct row *row);
bool counts_have_bytes(const struct work_counts *counts, const struct row *row);

/* On a CPU they replace the counters' rates. On a device they only fill in, over `kernel_ns`. */
void point_take_counts(struct roofline_point *point, const struct work_counts *counts,
                       const struct row *row, double kernel_ns, bool lacks_bytes_below);

#endif
