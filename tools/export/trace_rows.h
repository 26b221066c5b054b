/* Lays out slices that may overlap and arrive in any order, such as spans and kernels. Slices on
 * one track must nest, so a row is several tracks of one name, which the viewer stacks. */
#ifndef PMTAP_EXPORT_TRACE_ROWS_H
#define PMTAP_EXPORT_TRACE_ROWS_H

#include "export/trace_writer.h"

#define ROW_TRACK_LIMIT 4096u

/* The rows of one process. Start with the first three fields set and the rest zero. */
struct rows {
    struct writer *writer;
    uint64_t parent;
    bool may_leave_out; /* a slice that overlaps ROW_TRACK_LIMIT others */
    uint64_t left_out;

    struct row_of_tracks *items;
    size_t count;
    struct map by_key;
    struct waiting_slice *waiting;
    size_t waiting_count;
    struct bytes texts; /* their names and details */
};

/* The number of the row with this key, or 0; rows_add makes one. `stream` is as in a track. */
uint32_t rows_find(const struct rows *rows, uint64_t key);
uint32_t rows_add(struct rows *rows, uint64_t key, struct text name, uint32_t stream);

/* Copies `first`, a begin or an instant, and chooses its track later. */
void rows_put(struct rows *rows, uint32_t row, const struct event *first, uint64_t end);

/* Writes what is waiting, and frees the rows. */
void rows_finish(struct rows *rows);

#endif
