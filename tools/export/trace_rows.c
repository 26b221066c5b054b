#include "export/trace_rows.h"

#include "reader/memory.h"

#include <stdlib.h>

/* Sorted, slices need only as many tracks as overlap; in random order they need nearly one each.
 * They are sorted in batches of this size. */
#define BATCH_SLICES (1u << 17)
#define BATCH_BYTES (16u << 20)

struct lane {
    uint64_t track, busy_until;
};

struct row_of_tracks {
    struct text name;
    uint32_t stream;
    struct lane *lanes; /* a heap, with the one that is free first on top */
    size_t lane_count;
};

struct waiting_slice {
    uint64_t begin, end;
    uint32_t row, name_id;
    uint32_t offset, name_length, details_length; /* in the texts */
    uint8_t type, category;
    bool has_name;
};

uint32_t rows_find(const struct rows *rows, uint64_t key)
{
    return map_get(&rows->by_key, key);
}

uint32_t rows_add(struct rows *rows, uint64_t key, struct text name, uint32_t stream)
{
    *APPEND(rows->items, rows->count) =
        (struct row_of_tracks){.name = text_copy(name), .stream = stream};
    map_set(&rows->by_key, key, (uint32_t)rows->count);
    return (uint32_t)rows->count;
}

static void replace_top(struct row_of_tracks *row, struct lane lane)
{
    struct lane *heap = row->lanes;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < row->lane_count; at = child) {
        child += child + 1 < row->lane_count && heap[child + 1].busy_until < heap[child].busy_until;
        if (heap[child].busy_until >= lane.busy_until)
            break;
        heap[at] = heap[child];
    }
    heap[at] = lane;
}

static void push(struct row_of_tracks *row, struct lane lane)
{
    size_t at = row->lane_count;
    (void)APPEND(row->lanes, row->lane_count);
    for (; at && row->lanes[(at - 1) / 2].busy_until > lane.busy_until; at = (at - 1) / 2)
        row->lanes[at] = row->lanes[(at - 1) / 2];
    row->lanes[at] = lane;
}

/* Returns 0 if the slice is left out. */
static uint64_t choose_track(struct rows *rows, const struct waiting_slice *slice)
{
    struct row_of_tracks *row = &rows->items[slice->row - 1];
    bool is_free = row->lane_count && row->lanes->busy_until <= slice->begin;
    bool is_full = row->lane_count == ROW_TRACK_LIMIT;
    if (!is_free && is_full && rows->may_leave_out)
        return 0;
    struct track another = {TRACK_OF_SLICES, rows->parent, row->name, .stream = row->stream};
    struct lane lane = {is_free ? row->lanes->track : write_track(rows->writer, &another),
                        slice->end};
    if (is_free || is_full)
        replace_top(row, lane);
    else
        push(row, lane);
    return lane.track;
}

static void write_slice(struct rows *rows, const struct waiting_slice *slice)
{
    uint64_t track = choose_track(rows, slice);
    if (!track) {
        rows->left_out++;
        return;
    }
    const char *name = (const char *)rows->texts.data + slice->offset;
    struct event first = {
        .type = slice->type,
        .category = slice->category,
        .track = track,
        .time = slice->begin,
        .name_id = slice->name_id,
        .name = {slice->has_name ? name : NULL, slice->name_length},
        .details = {name + slice->name_length, slice->details_length},
    };
    write_event(rows->writer, &first);
    if (slice->type == EVENT_BEGIN)
        write_event(rows->writer,
                    &(struct event){.type = EVENT_END, .track = track, .time = slice->end});
}

static int by_time(const void *a, const void *b)
{
    const struct waiting_slice *left = a, *right = b;
    return left->begin != right->begin ? ORDER(left->begin, right->begin)
                                       : ORDER(left->end, right->end);
}

static void write_batch(struct rows *rows)
{
    array_sort(rows->waiting, rows->waiting_count, sizeof *rows->waiting, by_time);
    for (size_t i = 0; i < rows->waiting_count; i++)
        write_slice(rows, &rows->waiting[i]);
    rows->waiting_count = rows->texts.length = 0;
}

void rows_put(struct rows *rows, uint32_t row, const struct event *first, uint64_t end)
{
    if (!rows->waiting) {
        rows->waiting = reallocate(NULL, BATCH_SLICES, sizeof *rows->waiting);
        bytes_room(&rows->texts, 0);
    }
    rows->waiting[rows->waiting_count++] = (struct waiting_slice){
        .begin = first->time,
        .end = end,
        .row = row,
        .name_id = first->name_id,
        .offset = (uint32_t)rows->texts.length,
        .name_length = (uint32_t)first->name.length,
        .details_length = (uint32_t)first->details.length,
        .type = (uint8_t)first->type,
        .category = (uint8_t)first->category,
        .has_name = first->name.bytes != NULL,
    };
    if (first->name.bytes)
        bytes_add(&rows->texts, first->name.bytes, first->name.length);
    bytes_add(&rows->texts, first->details.bytes, first->details.length);
    if (rows->waiting_count == BATCH_SLICES || rows->texts.length >= BATCH_BYTES)
        write_batch(rows);
}

void rows_finish(struct rows *rows)
{
    write_batch(rows);
    for (size_t i = 0; i < rows->count; i++) {
        text_free(rows->items[i].name);
        free(rows->items[i].lanes);
    }
    free(rows->items);
    free(rows->waiting);
    free(rows->texts.data);
    map_free(&rows->by_key);
}
