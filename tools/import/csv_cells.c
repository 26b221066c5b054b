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

/* Of the blank that the text begins or ends with, or 0. */
static size_t blank_length(struct text text, bool at_end)
{
    if (text.length >= 2 && memcmp(text.bytes + (at_end ? text.length - 2 : 0), "\u00a0", 2) == 0)
        return 2;
    return text.length && strchr(" \t\n", text.bytes[at_end ? text.length - 1 : 0]);
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct cells *cells = context;
    struct text text = {bytes, length};
    for (size_t blank; (blank = blank_length(text, false)); text.length -= blank)
        text.bytes += blank;
    for (size_t blank; (blank = blank_length(text, true));)
        text.length -= blank;
    if (cells->length + text.length >= cells->capacity) {
        cells->capacity = 2 * (cells->length + text.length) + 256;
        cells->bytes = reallocate(cells->bytes, cells->capacity, 1);
        cells->starts = reallocate(cells->starts, cells->capacity, sizeof *cells->starts);
    }
    cells->starts[cells->count++] = cells->length;
    if (text.length)
        memcpy(cells->bytes + cells->length, text.bytes, text.length);
    cells->length += text.length;
    cells->bytes[cells->length++] = '\0';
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
