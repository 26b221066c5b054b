/* The columns of the text report that come from counters and counts, and their footnotes. */
#ifndef PMTAP_REPORT_METRICS_H
#define PMTAP_REPORT_METRICS_H

#include "analysis/regions/comparison.h"
#include "report/figures.h"
#include "report/table.h"

#define FOLDED_NOTE "--all shows the rows that are folded."
#define INPUTS_NOTE "--all shows the counters behind the formulas."

struct metric_columns {
    const struct dictionary *dictionary;
    struct metric_column {
        enum { AS_VALUE, AS_RATE, AS_CPUS, AS_RATIO, AS_FORMULA } form;
        uint32_t metric, divisor; /* or the number of a formula */
        double factor;
    } * items;
    size_t count;
};

/* Adds the columns to `table`, and to `notes` what they mean. The caller frees the items.
 * A brief page reads no timeline, and so gets no column of a node's metrics. Without
 * regions of the program's own there is none of ratios. */
struct metric_columns metric_columns_add(struct table *table, const struct dictionary *dictionary,
                                         const struct page *page, bool has_regions,
                                         struct names *notes);

/* Without the column's factor. Returns false where the cell is blank. */
bool metric_column_reading(const struct metric_column *column, const struct row *row,
                           const struct spread *spread, const struct dictionary *dictionary,
                           struct reading *reading);

/* Adds a row's cells, and a note for each reason why one is estimated or absent. */
void metric_cells_add(struct table *table, const struct metric_columns *columns,
                      const struct row *row, const struct spread *spread, struct names *notes);

/* The figure, marked if it is an estimate, or "-". The reason for either goes into `notes`. */
struct figure figure_marked(struct reading reading, struct figure figure, struct names *notes);

/* Adds a footnote, and frees it. */
void add_note(struct names *notes, char *note);
void note_formula(struct names *notes, const struct dictionary *dictionary,
                  const struct formula *formula);

/* Whether the text leaves a metric to the formulas that take it. */
bool is_left_to_formulas(const struct dictionary *dictionary, uint32_t metric, bool shows_all,
                         struct names *notes);

#endif
