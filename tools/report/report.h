/* The forms of `pmtap report`. docs/commands.md and docs/output.md describe them. */
#ifndef PMTAP_REPORT_REPORT_H
#define PMTAP_REPORT_REPORT_H

#include "analysis/survey.h"

#include <stdio.h>

enum report_table {
    TABLE_REGIONS,
    TABLE_KERNELS,
    TABLE_DEVICES,
    TABLE_STEPS,
    TABLE_NODES,
    TABLE_CALLS,
    TABLE_WAITS,
    TABLE_BLAME,
    TABLE_CLOCKS,
    TABLE_FUNCTIONS,
    TABLE_FILES,
    TABLE_SIZES,
    TABLE_IO_REGIONS,
    TABLE_IO_STEPS,
    TABLE_ROOFLINE
};

struct report_options {
    const char *root;
    bool is_flat, by_thread, shows_stacks, skips_timeline;
    enum report_table table; /* for CSV */
    struct ceilings_shelf ceilings;

    /* For text. */
    bool shows_all;
    char *const *paths; /* as the user gave them, for the commands that it suggests */
    size_t path_count;
    const char *run;
};

/* What the options ask of a survey's processes, other than their trees. */
static inline unsigned wanted_timeline(const struct report_options *options)
{
    return options->skips_timeline || options->shows_stacks ? 0 : WANT_TIMELINE;
}

static inline unsigned wanted_samples(const struct report_options *options)
{
    return wanted_timeline(options) ? WANT_SAMPLES : 0;
}

/* Each covers the catalog's selected runs. Text and JSON hold their warnings, and CSV adds them to
 * the catalog's. */
void report_text(FILE *out, struct catalog *catalog, const struct report_options *options);
void report_json(FILE *out, struct catalog *catalog, const struct report_options *options);
void report_csv(FILE *out, struct catalog *catalog, const struct report_options *options);

/* Adds a finished survey's warnings to the catalog's, naming the run if there are several. */
void report_keep_warnings(struct catalog *catalog, const struct survey *survey);

#endif
