#include "analysis/time/stretches.h"

#include "reader/memory.h"

#include <stdlib.h>

void stretches_add(struct stretches *set, struct stretch stretch)
{
    if (stretch_ns(stretch))
        *APPEND(set->items, set->count) = stretch;
}

void stretches_add_all(struct stretches *set, const struct stretches *more)
{
    for (size_t i = 0; i < more->count; i++)
        stretches_add(set, more->items[i]);
}

static int by_begin(const void *a, const void *b)
{
    const struct stretch *left = a, *right = b;
    return ORDER(left->begin, right->begin);
}

void stretches_settle(struct stretches *set)
{
    array_sort(set->items, set->count, sizeof *set->items, by_begin);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (kept && set->items[i].begin <= set->items[kept - 1].end)
            set->items[kept - 1].end = larger(set->items[kept - 1].end, set->items[i].end);
        else
            set->items[kept++] = set->items[i];
    }
    set->count = kept;
}

size_t stretches_find(const struct stretches *set, uint64_t ns)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].end > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void stretches_remove(struct stretches *set, const struct stretches *unwanted)
{
    struct stretches left = {0};
    for (size_t i = 0; i < set->count; i++) {
        struct stretch rest = set->items[i];
        for (size_t n = stretches_find(unwanted, rest.begin);
             n < unwanted->count && unwanted->items[n].begin < rest.end; n++) {
            stretches_add(&left, (struct stretch){rest.begin, unwanted->items[n].begin});
            rest.begin = unwanted->items[n].end;
        }
        stretches_add(&left, rest);
    }
    stretches_free(set);
    *set = left;
}

uint64_t stretches_ns_within(const struct stretches *set, struct stretch bounds)
{
    uint64_t ns = 0;
    for (size_t i = stretches_find(set, bounds.begin);
         i < set->count && set->items[i].begin < bounds.end; i++) {
        struct stretch each = set->items[i];
        ns += stretch_ns((struct stretch){larger(each.begin, bounds.begin),
                                          each.end < bounds.end ? each.end : bounds.end});
    }
    return ns;
}

void stretches_free(struct stretches *set)
{
    free(set->items);
    *set = (struct stretches){0};
}
