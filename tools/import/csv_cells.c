#include "import/csv_cells.h"

#include <stdlib.h>
#include <string.h>

#include "reader/memory.h"

const char *cells_at(const struct cells *cells, size_t index)
{
    return index < cells->count ? cells->bytes + cells->starts[index] : "";
}

#ifdef PMTAP_HAVE_LIBCSV
#include <csv.h>

#define BLANKS " \t\n"

/* Drops the blanks around a cell. A no-break space becomes a plain one. */
static void take_cell(void *text, size_t length, void *context)
{
    struct cells *cells = context;
    if (cells->length + length >= cells->capacity) {
        cells->capacity = 2 * (cells->length + length) + 256;
        cells->bytes = reallocate(cells->bytes, cells->capacity, 1);
    }
    const char *bytes = text;
    char *start = cells->bytes + cells->length, *end = start;
    for (size_t i = 0; i < length; i++) {
        *end = bytes[i];
        if (i + 1 < length && memcmp(bytes + i, "\u00a0", 2) == 0) {
            *end = ' ';
            i++;
        }
        end += end > start || !strchr(BLANKS, *end);
    }
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    if (cells->count == cells->start_capacity) {
        cells->start_capacity = 2 * cells->count + 64;
        cells->starts = reallocate(cells->starts, cells->start_capacity, sizeof *cells->starts);
    }
    cells->starts[cells->count++] = cells->length;
    cells->length += (size_t)(end - start) + 1;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct cells *)context)->is_whole = true;
}

/* libcsv's own idea of a blank includes the tab, even where that is the delimiter. */
static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static void *grow(void *bytes, size_t size)
{
    return reallocate(bytes, size, 1);
}

bool cells_start(struct cells *cells, char delimiter)
{
    cells_free(cells);
    cells->is_whole = true;
    cells->parser = allocate(1, sizeof *cells->parser);
    csv_init(cells->parser, CSV_REPALL_NL);
    csv_set_delim(cells->parser, (unsigned char)delimiter);
    csv_set_realloc_func(cells->parser, grow);
    if (delimiter == '\t')
        csv_set_space_func(cells->parser, is_space);
    return true;
}

void cells_feed(struct cells *cells, const char *line, size_t length)
{
    if (cells->is_whole)
        cells->count = cells->length = 0;
    cells->is_whole = false;
    csv_parse(cells->parser, line, length, take_cell, end_row, cells);
}

void cells_free(struct cells *cells)
{
    if (cells->parser)
        csv_free(cells->parser);
    free(cells->parser);
    free(cells->bytes);
    free(cells->starts);
    *cells = (struct cells){0};
}

#else

bool cells_start(struct cells *cells, char delimiter)
{
    (void)cells, (void)delimiter;
    return false;
}

void cells_feed(struct cells *cells, const char *line, size_t length)
{
    (void)cells, (void)line, (void)length;
}

void cells_free(struct cells *cells)
{
    (void)cells;
}

#endif
