/* Measures this host's ceilings, and writes them. */
#ifndef PMTAP_CEILINGS_MEASUREMENT_H
#define PMTAP_CEILINGS_MEASUREMENT_H

#include "ceilings/trials.h"

#include <stdio.h>

struct measurement_options {
    const char *vectors;         /* null: the fastest */
    struct cpu_mask core_counts; /* empty: one core, and all */
    uint64_t time_ns;
};

struct measured_set {
    struct plan plan;
    struct peak peaks[CEILING_KINDS];
};

/* The strings are printable. */
struct measurement {
    char *model; /* or null */
    char *host;
    char date[32];
    struct kernels kernels;
    struct measured_set *sets; /* by rising number of cores */
    size_t set_count;
    struct lines warnings;
};

/* Returns null, or an error that the caller frees. Free the measurement either way. */
char *measurement_take(struct measurement *measurement, const struct measurement_options *options);
void measurement_free(struct measurement *measurement);

void measurement_text(FILE *out, const struct measurement *measurement);
void measurement_json(FILE *out, const struct measurement *measurement);

/* In the form that ceilings_read takes. */
void measurement_file(FILE *out, const struct measurement *measurement);

#endif
