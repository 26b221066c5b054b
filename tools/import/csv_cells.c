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
#include <dlfcn.h>

#define BLANKS " \t\n"
#define LIBRARY "libcsv.so.3"
#define EACH_FUNCTION(X) X(init) X(set_delim) X(set_realloc_func) X(set_space_func) X(parse) X(free)

/* Loaded on demand, so that the other commands run on nodes that lack it. */
static struct {
#define DECLARE(name) __typeof__(csv_##name) *(name);
    EACH_FUNCTION(DECLARE)
} libcsv;

static bool load(void)
{
    static bool is_loaded;
    void *library = is_loaded ? NULL : dlopen(LIBRARY, RTLD_NOW);
    if (library) {
        is_loaded = true;
#define BIND(name) is_loaded &= (*(void **)&libcsv.name = dlsym(library, "csv_" #name)) != NULL;
        EACH_FUNCTION(BIND)
    }
    return is_loaded;
}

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

const char *cells_start(struct cells *cells, char delimiter)
{
    if (!load())
        return LIBRARY ", which reads CSV, cannot be loaded; install libcsv";
    cells_free(cells);
    cells->is_whole = true;
    cells->parser = allocate(1, sizeof *cells->parser);
    libcsv.init(cells->parser, CSV_REPALL_NL);
    libcsv.set_delim(cells->parser, (unsigned char)delimiter);
    libcsv.set_realloc_func(cells->parser, grow);
    if (delimiter == '\t')
        libcsv.set_space_func(cells->parser, is_space);
    return NULL;
}

void cells_feed(struct cells *cells, const char *line, size_t length)
{
    if (cells->is_whole)
        cells->count = cells->length = 0;
    cells->is_whole = false;
    libcsv.parse(cells->parser, line, length, take_cell, end_row, cells);
}

void cells_free(struct cells *cells)
{
    if (cells->parser)
        libcsv.free(cells->parser);
    free(cells->parser);
    free(cells->bytes);
    free(cells->starts);
    *cells = (struct cells){0};
}

#else

const char *cells_start(struct cells *cells, char delimiter)
{
    (void)cells, (void)delimiter;
    return "this pmtap was built without libcsv, which reads CSV; install libcsv-dev and build it "
           "again";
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
