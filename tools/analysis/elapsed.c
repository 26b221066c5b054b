#include "analysis/elapsed.h"

#include "reader/memory.h"
#include "reader/ticks.h"

#include <stdlib.h>

void stays_add(struct stays *stays, const struct totals *slot)
{
    for (const struct row *row = slot->rows; row < slot->rows + slot->count; row++)
        if (row->time_ns)
            *APPEND(stays->items, stays->count) =
                (struct stay){row->path, row->presence.begin, row->presence.end, row->time_ns};
}

static int by_path_then_end(const void *a, const void *b)
{
    const struct stay *left = a, *right = b;
    if (left->path != right->path)
        return ORDER(left->path, right->path);
    return left->end != right->end ? ORDER(left->end, right->end)
                                   : ORDER(left->begin, right->begin);
}

static size_t count_ended_by(const struct stay *stays, size_t count, uint64_t time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (stays[middle].end <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Weighted interval scheduling. Each stay's ns becomes the best of the stays up to it. */
static uint64_t heaviest_disjoint(struct stay *stays, size_t count)
{
    uint64_t best = 0;
    for (size_t i = 0; i < count; i++) {
        size_t before = count_ended_by(stays, i, stays[i].begin);
        best = larger(best, capped_sum(stays[i].ns, before ? stays[before - 1].ns : 0));
        stays[i].ns = best;
    }
    return best;
}

void stays_settle(struct stays *stays, struct totals *totals)
{
    array_sort(stays->items, stays->count, sizeof *stays->items, by_path_then_end);
    for (size_t first = 0, end = 0; first < stays->count; first = end) {
        uint32_t path = stays->items[first].path;
        while (end < stays->count && stays->items[end].path == path)
            end++;
        totals_row(totals, path)->elapsed_ns = heaviest_disjoint(stays->items + first, end - first);
    }
    free(stays->items);
    *stays = (struct stays){0};
}
