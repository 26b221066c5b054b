/* A table with a label and figures in each row, laid out to fit a page. Columns without a figure
 * are left out, and those that do not fit go on below, beside the labels again. */
#ifndef PMTAP_REPORT_TABLE_H
#define PMTAP_REPORT_TABLE_H

#include "report/page.h"

struct table {
    const char *title; /* the heading of the labels */
    struct table_column {
        char *heading;
        bool is_spare; /* left out if it does not fit */
        size_t width;
    } * columns;
    struct table_row {
        char *label;
        size_t depth;
        bool is_summary;    /* of other rows, so it stays last if they are sorted */
        struct lines cells; /* may stop short of the last column */
    } * rows;
    size_t column_count, row_count;
    size_t label_room;  /* that labels get if they need it, whatever the figures need */
    size_t second_part; /* the column with which to go on below, if not all fit; 0: any */
};

/* All the columns come before the first row. Both copy their printable string. */
void table_add_column(struct table *table, const char *heading, bool is_spare);
void table_add_cell(struct table *table, const char *figure);

/* The label may hold any bytes. */
void table_add_row(struct table *table, struct text label, size_t depth);
void table_add_printable_row(struct table *table, const char *label);

/* Marks the latest row, such as "12 more" or "all files". */
void table_mark_summary(struct table *table);

/* Writes nothing without rows. Frees the table. */
void table_finish(struct table *table, const struct page *page);
void table_free(struct table *table);

#endif
