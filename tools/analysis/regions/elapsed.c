/* For each thread slot, a recording has the time in a path and the stretch from its first begin to
 * its last end. The lower bound is the most time in any set of stretches that do not overlap;
 * threads that used one slot always ran in turn. The upper bound is the least of the sum of the
 * threads' times, the stretch that they span, and the parent's upper bound, unless work begun in
 * its context outlasts it. */
#include "analysis/regions/elapsed.h"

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

/* Stays that overlap, directly or through others, hold no more than the stretch that they span. */
static uint64_t most_held(const struct stay *stays, size_t count)
{
    uint64_t most = 0;
    while (count) {
        uint64_t end = stays[count - 1].end, begin = end, ns = 0;
        do {
            const struct stay *stay = &stays[--count];
            begin = stay->begin < begin ? stay->begin : begin;
            ns = capped_sum(ns, stay->ns);
        } while (count && stays[count - 1].end > begin);
        most = capped_sum(most, ns < end - begin ? ns : end - begin);
    }
    return most;
}

void stays_settle(struct stays *stays, struct totals *totals)
{
    array_sort(stays->items, stays->count, sizeof *stays->items, by_path_then_end);
    for (size_t first = 0, end = 0; first < stays->count; first = end) {
        struct row *row = totals_row(totals, stays->items[first].path);
        for (; end < stays->count && stays->items[end].path == row->path; end++)
            presence_add(&row->presence,
                         (struct presence){stays->items[end].begin, stays->items[end].end});
        uint64_t most = most_held(stays->items + first, end - first);
        row->elapsed_ns = heaviest_disjoint(stays->items + first, end - first);
        row->ceiling_ns = larger(most, row->elapsed_ns);
    }
    free(stays->items);
    *stays = (struct stays){0};
}

/* Of every path, selected or not, with parents first. */
static struct totals bounds_by_path(const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    struct stays stays = {0};
    for (size_t i = 0; i < profile->region_count; i++) {
        struct presence presence = presence_of(profile, &profile->regions[i]);
        uint64_t ns = ticks_duration_ns(&profile->scale, profile->regions[i].ticks);
        if (ns)
            *APPEND(stays.items, stays.count) =
                (struct stay){tree->nodes[i].path, presence.begin, presence.end, ns};
    }
    struct totals bounds = {0};
    stays_settle(&stays, &bounds);
    return bounds;
}

/* Work that was begun in a context may outlast it, and then the context bounds nothing. */
static bool lies_within(const struct row *row, const struct row *parent)
{
    return parent && row->presence.begin >= parent->presence.begin &&
           row->presence.end <= parent->presence.end && row->elapsed_ns <= parent->ceiling_ns;
}

static void add_ceiling(struct totals *sums, uint32_t path, uint64_t ns)
{
    struct row *sum = totals_row(sums, path);
    sum->ceiling_ns = capped_sum(sum->ceiling_ns, ns);
}

void tighten_ceilings(struct totals *totals, const struct call_tree *tree, bool is_flat)
{
    struct dictionary *dictionary = tree->dictionary;
    struct totals bounds = bounds_by_path(tree), sums = {0};
    for (size_t i = 0; i < bounds.count; i++) {
        struct row *row = &bounds.rows[i];
        const struct row *parent = totals_find(&bounds, dictionary->paths[row->path].parent);
        if (lies_within(row, parent))
            row_lower_ceiling(row, parent->ceiling_ns);
        else
            add_ceiling(&sums, WHOLE_PROCESS, row->ceiling_ns);
        if (dictionary->paths[row->path].is_selected)
            add_ceiling(&sums, is_flat ? dictionary_flatten(dictionary, row->path) : row->path,
                        row->ceiling_ns);
    }
    for (size_t i = 0; i < sums.count; i++)
        if (totals_find(totals, sums.rows[i].path))
            row_lower_ceiling(totals_row(totals, sums.rows[i].path), sums.rows[i].ceiling_ns);
    totals_free(&sums);
    totals_free(&bounds);
}
