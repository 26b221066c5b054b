#include "analysis/time/buckets.h"

#include "reader/memory.h"
#include "reader/ticks.h"

#include <math.h>
#include <stdlib.h>

static void join(struct bucket *into, struct bucket more)
{
    if (!more.count)
        return;
    if (!into->count || more.least < into->least)
        into->least = more.least;
    if (!into->count || more.most > into->most) {
        into->most = more.most;
        into->place_of_most = more.place_of_most;
    }
    into->count += more.count;
    into->sum += more.sum;
    into->sum_of_places += more.sum_of_places;
}

static void halve(struct buckets *buckets)
{
    for (size_t i = 1; i < buckets->count; i++) {
        struct bucket moved = buckets->items[i];
        buckets->items[i] = (struct bucket){0};
        join(&buckets->items[i / 2], moved);
    }
    buckets->count = (buckets->count + 1) / 2;
    buckets->shift++;
}

static struct bucket *bucket_at(struct buckets *buckets, uint64_t place)
{
    if (!buckets->items)
        buckets->items = allocate(BUCKET_LIMIT, sizeof *buckets->items);
    while (place >> buckets->shift >= BUCKET_LIMIT)
        halve(buckets);
    buckets->count = larger(buckets->count, (place >> buckets->shift) + 1);
    return &buckets->items[place >> buckets->shift];
}

void buckets_add(struct buckets *buckets, uint64_t place, double value)
{
    if (isfinite(value))
        join(bucket_at(buckets, place),
             (struct bucket){1, value, value, value, (double)place, (double)place});
}

void buckets_merge(struct buckets *into, const struct buckets *from, uint64_t offset)
{
    while (into->shift < from->shift)
        halve(into);
    for (size_t i = 0; i < from->count; i++) {
        struct bucket moved = from->items[i];
        moved.sum_of_places += (double)offset * (double)moved.count;
        moved.place_of_most += (double)offset;
        if (moved.count)
            join(bucket_at(into, capped_sum((uint64_t)i << from->shift, offset)), moved);
    }
}

void buckets_gather(struct buckets *buckets, uint64_t count)
{
    for (uint64_t values = buckets_total(buckets).count; buckets->count > 2; halve(buckets)) {
        uint64_t used = 0;
        for (size_t i = 0; i < buckets->count; i++)
            used += buckets->items[i].count > 0;
        if (values >= used * count)
            return;
    }
}

struct bucket buckets_total(const struct buckets *buckets)
{
    struct bucket total = {0};
    for (size_t i = 0; i < buckets->count; i++)
        join(&total, buckets->items[i]);
    return total;
}

void buckets_free(struct buckets *buckets)
{
    free(buckets->items);
    *buckets = (struct buckets){0};
}
