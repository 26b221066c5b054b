/* A CSV file with a header, as a profiler wrote it or a spreadsheet saved it again. The first error
 * stays in `error`, and ends the rows. */
#ifndef PMTAP_IMPORT_TABLE_H
#define PMTAP_IMPORT_TABLE_H

#include "import/csv_cells.h"
#include "import/number.h"
#include "import/table_file.h"
#include "reader/map.h"

#define TABLE_NO_COLUMN SIZE_MAX

struct table {
    const char *path, *landmarks;
    char *error;   /* "FILE:LINE: what is wrong", printable */
    bool is_empty; /* the error is that the file holds nothing */
    uint64_t line; /* where the row starts */
    size_t column_count;

    struct table_file file;
    struct cells header, row;
    struct names keys;
    struct map columns_by_key;
    char delimiter, file_mark, *column_marks;
    bool has_thousands;
};

/* Names are compared by their keys, which keep only letters, digits and brackets, in lower case. A
 * list of names is parted by '|'. The caller frees a key. */
char *table_key(const char *name);
bool table_is_among(const char *name, const char *names);

/* The header is the first line that has two of the names in `landmarks`. Both texts must last. It
 * needs table_close even if it fails. */
bool table_open(struct table *table, const char *path, const char *landmarks);
bool table_next(struct table *table);

/* Returns the error or null, for the caller to free. */
char *table_close(struct table *table);

/* The column that has the first of the names. table_require fails if there is none. */
size_t table_find(const struct table *table, const char *names);
size_t table_require(struct table *table, const char *names, const char *meaning);

const char *table_title(const struct table *table, size_t column);
const char *table_cell(const struct table *table, size_t column);

/* Each returns false for a missing cell or column, and fails for a malformed one. `shift` is the
 * power of ten that takes the cell to the caller's unit. */
bool table_number(struct table *table, size_t column, struct number *number);
bool table_integer(struct table *table, size_t column, int shift, uint64_t *value);
bool table_timestamp(struct table *table, size_t column, int shift, uint64_t *ns);

/* Both return false. The second puts the cell and its column's name before the complaint. */
bool table_fail(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool table_fail_cell(struct table *table, size_t column, const char *complaint);

/* "PATH:LINE: TEXT", printable; without the line if that is 0. */
char *message_at(const char *path, uint64_t line, const char *text);

#endif
