#include "analysis/waits/wait_blame.h"

#include "reader/memory.h"

#include <stdlib.h>

void blaming_start(struct blaming *blaming, const struct spool *activities, uint32_t process,
                   int32_t rank)
{
    *blaming = (struct blaming){.rank = rank};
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
    *cell = (struct blame_cell){blaming->rank, pursuit, claim->waiter, claim->waiter_path, 0, 0};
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
        uint64_t due = part_of_ns(waited, so_far, total);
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

void blaming_finish(struct blaming *blaming, struct spool *cells, size_t bin)
{
    array_sort(blaming->cells, blaming->cell_count, sizeof *blaming->cells, by_pursuit_and_waiter);
    spool_put(cells, bin, blaming->cells, blaming->cell_count * sizeof *blaming->cells);
    activity_free(&blaming->activity);
    free(blaming->excess);
    free(blaming->cells);
    map_free(&blaming->pairs);
    map_free(&blaming->cells_by_pair);
}
