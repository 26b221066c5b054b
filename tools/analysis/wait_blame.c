#include "analysis/wait_blame.h"

#include "reader/memory.h"

#include <stdlib.h>

struct blame_cell {
    uint32_t pursuit;
    int32_t waiter;
    uint32_t waiter_path;
    uint64_t ns, excess_ns;
};

void blaming_start(struct blaming *blaming, const struct spool *activities, uint32_t process)
{
    *blaming = (struct blaming){0};
    activity_load(&blaming->activity, activities, process);
    blaming->excess = allocate(blaming->activity.column_count, sizeof *blaming->excess);
}

static struct blame_cell *cell_of(struct blaming *blaming, uint32_t pursuit,
                                  const struct claim *claim)
{
    uint64_t key = map_pair(pursuit, claim->waiter_path);
    uint32_t pair = map_get(&blaming->pairs, key);
    if (!pair) {
        pair = (uint32_t)blaming->pairs.count + 1;
        map_set(&blaming->pairs, key, pair);
    }
    key = map_pair(pair, (uint32_t)claim->waiter);
    uint32_t number = map_get(&blaming->cells_by_pair, key);
    if (number)
        return &blaming->cells[number - 1];
    struct blame_cell *cell = APPEND(blaming->cells, blaming->cell_count);
    *cell = (struct blame_cell){pursuit, claim->waiter, claim->waiter_path, 0, 0};
    map_set(&blaming->cells_by_pair, key, (uint32_t)blaming->cell_count);
    return cell;
}

/* The late thread's stretch is longer by the wait, so the excesses come to at least that. */
void blaming_add(struct blaming *blaming, const struct claim *claim)
{
    struct activity *late = &blaming->activity;
    uint64_t *excess = blaming->excess;
    activity_measure(late, claim->call, claim->met_ns, claim->until_ns);
    for (size_t i = 0; i < late->touched_count; i++)
        excess[late->touched[i]] = late->times[late->touched[i]];
    for (size_t i = 0; i < claim->part_count; i++) {
        uint32_t number = map_get(&late->columns, claim->parts[i].pursuit);
        if (number)
            excess[number - 1] = capped_difference(excess[number - 1], claim->parts[i].ns);
    }
    uint64_t total = 0, so_far = 0, dealt = 0, waited = claim->until_ns - claim->ready_ns;
    for (size_t i = 0; i < late->touched_count; i++)
        total += excess[late->touched[i]];
    for (size_t i = 0; i < late->touched_count && total; i++) {
        uint32_t column = late->touched[i];
        so_far += excess[column];
        uint64_t due = (uint64_t)(__extension__(unsigned __int128) waited * so_far / total);
        if (due == dealt)
            continue;
        struct blame_cell *cell = cell_of(blaming, late->pursuits[column], claim);
        cell->ns = capped_sum(cell->ns, due - dealt);
        cell->excess_ns = capped_sum(cell->excess_ns, excess[column]);
        dealt = due;
    }
}

static int by_pursuit_and_waiter(const void *a, const void *b)
{
    const struct blame_cell *left = a, *right = b;
    if (left->pursuit != right->pursuit)
        return ORDER(left->pursuit, right->pursuit);
    return left->waiter != right->waiter ? ORDER(left->waiter, right->waiter)
                                         : ORDER(left->waiter_path, right->waiter_path);
}

/* Takes the cells of one waiter from the front, and returns the next. */
static const struct blame_cell *add_waiter(struct blame *blame, const struct blame_cell *first,
                                           const struct blame_cell *end)
{
    const struct blame_cell *cell = first, *most = first;
    uint64_t ns = 0, excess_ns = 0;
    for (; cell < end && cell->pursuit == first->pursuit && cell->waiter == first->waiter; cell++) {
        ns = capped_sum(ns, cell->ns);
        excess_ns = capped_sum(excess_ns, cell->excess_ns);
        most = cell->ns > most->ns ? cell : most;
    }
    blame->ns = capped_sum(blame->ns, ns);
    blame->waiters++;
    if (ns > blame->waiter_ns) {
        blame->waiter = first->waiter;
        blame->waiter_ns = ns;
        blame->excess_ns = excess_ns;
        blame->waiter_path = most->waiter_path;
    }
    return cell;
}

void blaming_finish(struct blaming *blaming, int32_t rank, struct parcel *blames)
{
    array_sort(blaming->cells, blaming->cell_count, sizeof *blaming->cells, by_pursuit_and_waiter);
    const struct blame_cell *cell = blaming->cells;
    const struct blame_cell *end = cell ? cell + blaming->cell_count : NULL;
    while (cell != end) {
        uint32_t pursuit = cell->pursuit;
        struct blame blame = {.rank = rank, .path = pursuit >> 1, .is_inherited = pursuit & 1};
        while (cell != end && cell->pursuit == pursuit)
            cell = add_waiter(&blame, cell, end);
        parcel_put(blames, &blame, sizeof blame);
    }
    activity_free(&blaming->activity);
    free(blaming->excess);
    free(blaming->cells);
    map_free(&blaming->pairs);
    map_free(&blaming->cells_by_pair);
}
