/* What the tables of the CSV report share. */
#ifndef PMTAP_REPORT_CSV_H
#define PMTAP_REPORT_CSV_H

#include "report/report.h"

#define CSV_PROCESS_HEADINGS "run,host,pid,rank,ended"

struct csv {
    FILE *out;
    const struct report_options *options;
    struct names metrics, formulas; /* the columns, over all runs */
    bool has_devices;
};

/* The first fields of a row. Each function below puts a comma before its own. */
void csv_start_row(FILE *out, const struct survey *survey);
void csv_text(FILE *out, struct text text);
void csv_number(FILE *out, long double value);       /* empty unless finite */
void csv_reading(FILE *out, struct reading reading); /* value and status */

/* The columns of the formulas that apply to a device or a host, and its cells in them. */
void csv_find_formulas(struct csv *csv, const struct dictionary *dictionary, formula_finder *find,
                       const void *subject);
void csv_formulas(const struct csv *csv, const struct dictionary *dictionary, formula_finder *find,
                  const void *subject);

struct csv_table {
    const char *headings;
    void (*find_columns)(struct csv *csv, const struct survey *finished);      /* or null */
    void (*write_process)(const struct csv *csv, const struct survey *survey); /* or null */
    void (*write_run)(const struct csv *csv, const struct survey *finished);   /* or null */
    bool needs_waiting, needs_samples;
    unsigned wanted; /* what else it needs of a survey */
};

extern const struct csv_table csv_kernels, csv_devices, csv_steps;

#endif
