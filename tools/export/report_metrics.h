/* The columns of the text report that come from counters and counts, and their footnotes. */
#ifndef PMTAP_EXPORT_REPORT_METRICS_H
#define PMTAP_EXPORT_REPORT_METRICS_H

#include "analysis/comparison.h"
#include "export/report_table.h"

struct metric_columns {
    const struct dictionary *dictionary;
    struct metric_column {
        enum { AS_VALUE, AS_RATE, AS_CPUS, AS_RATIO } form;
        uint32_t metric, divisor;
        double factor;
    } * items;
    size_t count;
};

/* Adds the columns to `table`, and to `notes` what they mean. The caller frees the items. */
struct metric_columns metric_columns_add(struct table *table, const struct dictionary *dictionary,
                                         bool shows_all, struct names *notes);

/* Adds a row's cells, and a note for each reason why one is estimated or absent. */
void metric_cells_add(struct table *table, const struct metric_columns *columns,
                      const struct row *row, const struct spread *spread, struct names *notes);

/* Says which metrics no process could measure, and why. */
void write_unmeasured(const struct page *page, const struct dictionary *dictionary);

/* Whether a process's message gives one of those metrics and reasons again. */
bool repeats_unmeasured(const struct dictionary *dictionary, const char *remark);

#endif
