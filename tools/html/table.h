/* The report's tables as HTML. The script sorts them by their figures, and folds rows by depth. */
#ifndef PMTAP_HTML_TABLE_H
#define PMTAP_HTML_TABLE_H

#include "html/document.h"
#include "report/table.h"

/* What a row has beyond its text. Starts zeroed. */
struct row_look {
    const char *name; /* a class: "worse", "better" or "muted"; or null */
    double bar;       /* 0 to 1: the length of a bar behind the cell in `bar_column` */
    size_t bar_column;
};

/* Neither frees the table. table_finish on the document's page calls the first. */
void html_table(struct html *html, const struct table *table);
void html_table_with(struct html *html, const struct table *table, const struct row_look *looks);

#endif
