/* The lines of a text file in UTF-8, or in UTF-16 with a byte order mark, with any line ends. */
#ifndef PMTAP_IMPORT_TABLE_FILE_H
#define PMTAP_IMPORT_TABLE_FILE_H

#include <stdio.h>

#include "reader/text.h"

struct table_file {
    FILE *stream;
    char *line; /* ends with '\n', and has no terminator */
    size_t length, capacity;
    uint64_t line_number;
    uint64_t size, taken; /* in bytes, roughly */
    bool lacks_line_end;  /* the file ends in this line */
    const char *problem;  /* why the file could not be opened, or read to its end */
};

/* Needs table_file_close even if it fails. */
bool table_file_open(struct table_file *file, const char *path);
bool table_file_next(struct table_file *file);
void table_file_close(struct table_file *file);

#endif
