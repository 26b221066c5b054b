/* Splits lines into cells, with libcsv. */
#ifndef PMTAP_IMPORT_CSV_CELLS_H
#define PMTAP_IMPORT_CSV_CELLS_H

#include "reader/text.h"

struct cells {
    struct csv_parser *parser;
    char *bytes;
    size_t *starts;
    size_t count, start_capacity, length, capacity;
    bool is_whole; /* false while a quoted cell goes on in the next line */
};

/* Starts afresh, on zeroed or used cells. Returns null, or why there is no libcsv. */
const char *cells_start(struct cells *cells, char delimiter);

/* Adds a line, with its end. After a whole row it begins the next. */
void cells_feed(struct cells *cells, const char *line, size_t length);

/* Without the blanks around it; empty past the last. */
const char *cells_at(const struct cells *cells, size_t index);
void cells_free(struct cells *cells);

#endif
