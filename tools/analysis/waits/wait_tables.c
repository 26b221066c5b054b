#include "analysis/waits/wait_tables.h"

#include "reader/memory.h"

#include <stdlib.h>

static void *gather_rows(struct parcel *mine, size_t *count, size_t size)
{
    struct parcel all = {0}, *parcels = team_gather(mine);
    for (uint32_t i = 0; i < team_size(); i++)
        if (parcels[i].length)
            parcel_put(&all, parcels[i].bytes, parcels[i].length);
    parcels_free(parcels);
    *count = all.length / size;
    return all.bytes;
}

static int by_rank_and_path(const void *a, const void *b)
{
    const struct wait *left = a, *right = b;
    return left->rank != right->rank ? ORDER(left->rank, right->rank)
                                     : ORDER(left->path, right->path);
}

/* Every field has a say, since two processes of one rank may be blamed for the same path. */
static int causes_first(const void *a, const void *b)
{
    const struct blame *left = a, *right = b;
    const int orders[] = {
        ORDER(left->is_inherited, right->is_inherited),
        ORDER(right->ns, left->ns),
        ORDER(left->rank, right->rank),
        ORDER(left->path, right->path),
        ORDER(left->waiters, right->waiters),
        ORDER(left->waiter, right->waiter),
        ORDER(left->waiter_ns, right->waiter_ns),
        ORDER(left->excess_ns, right->excess_ns),
        ORDER(left->waiter_path, right->waiter_path),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* A rank may have several processes. */
static void merge_waits(struct waits *waits)
{
    size_t kept = 0;
    for (size_t i = 0; i < waits->wait_count; i++) {
        const struct wait *wait = &waits->waits[i];
        if (!kept || by_rank_and_path(&waits->waits[kept - 1], wait)) {
            waits->waits[kept++] = *wait;
            continue;
        }
        struct wait *sum = &waits->waits[kept - 1];
        sum->calls += wait->calls;
        sum->ns = capped_sum(sum->ns, wait->ns);
        sum->polled_ns = capped_sum(sum->polled_ns, wait->polled_ns);
        for (size_t kind = 0; kind < WAIT_KINDS; kind++)
            sum->ns_by_kind[kind] = capped_sum(sum->ns_by_kind[kind], wait->ns_by_kind[kind]);
    }
    waits->wait_count = kept;
}

static uint32_t translate(const struct dictionary *from, struct dictionary *to, uint32_t *known,
                          uint32_t path)
{
    if (path == WHOLE_PROCESS || known[path])
        return known[path];
    uint32_t *lineage = path_lineage(from, path);
    for (uint32_t i = 0; i < from->paths[path].depth; i++)
        known[lineage[i]] = dictionary_path(to, known[from->paths[lineage[i]].parent],
                                            names_add(&to->names, path_name(from, lineage[i])));
    free(lineage);
    return known[path];
}

void gather_waits(struct waits *waits, struct parcel *own_waits, struct parcel *own_blames,
                  const struct dictionary *paths, struct dictionary *dictionary)
{
    *waits = (struct waits){0};
    waits->waits = gather_rows(own_waits, &waits->wait_count, sizeof *waits->waits);
    waits->blames = gather_rows(own_blames, &waits->blame_count, sizeof *waits->blames);
    array_sort(waits->waits, waits->wait_count, sizeof *waits->waits, by_rank_and_path);
    array_sort(waits->blames, waits->blame_count, sizeof *waits->blames, causes_first);
    merge_waits(waits);

    uint32_t *known = allocate(paths->path_count, sizeof *known);
    for (size_t i = 0; i < waits->wait_count; i++) {
        struct wait *wait = &waits->waits[i];
        wait->path = translate(paths, dictionary, known, wait->path);
        waits->ns = capped_sum(waits->ns, wait->ns);
    }
    for (size_t i = 0; i < waits->blame_count; i++) {
        struct blame *blame = &waits->blames[i];
        blame->path = translate(paths, dictionary, known, blame->path);
        blame->waiter_path = translate(paths, dictionary, known, blame->waiter_path);
        if (blame->is_inherited)
            waits->inherited_ns = capped_sum(waits->inherited_ns, blame->ns);
    }
    free(known);
}

void waits_free(struct waits *waits)
{
    free(waits->waits);
    free(waits->blames);
    *waits = (struct waits){0};
}
