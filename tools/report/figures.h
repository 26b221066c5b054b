/* Numbers as people read them. None that is not zero is shown as zero. */
#ifndef PMTAP_REPORT_FIGURES_H
#define PMTAP_REPORT_FIGURES_H

#include "analysis/regions/series.h"

/* Returned by value, so `figure_of(x).text` lasts to the end of its statement. */
struct figure {
    char text[64];
};

struct figure figure_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "0.250", or "<0.001" for what would round to zero. */
struct figure figure_fixed(double value, int decimals);

/* "62.0 ms", "2.67 s" or "3.20 h". */
struct figure figure_duration(double ns);

/* "12345" while that is short, then "1.23 G"; "71.0 MB" with a unit. */
struct figure figure_quantity(long double value, struct text unit);

/* Exact up to ten digits; a mean may have a fraction. */
struct figure figure_calls(double calls);

/* "1 host" or "2 hosts". */
struct figure figure_counted(uint64_t count, const char *one, const char *many);

/* "rank 3", or "pid 12" without one. */
struct figure figure_member(struct member member);

#endif
