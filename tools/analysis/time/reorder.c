#include "analysis/time/reorder.h"

#include "reader/memory.h"

#include <stdbool.h>
#include <stdlib.h>

/* The earliest time is noted for each batch of events, and the limit holds this many batches. */
enum { BATCHES_HELD = 256 };

struct reorder {
    const struct reorder_client *client;
    struct moment *heap; /* earliest first */
    size_t count, capacity;
    uint64_t serial, batch_size;

    /* This run takes the events from `from` up to `horizon`, which is for a later run. */
    struct moment from, horizon;
    bool has_horizon;

    /* By batch: the earliest time in it, and from the run before, in it or any later one. */
    uint64_t *earliest, *floors;
    size_t batch_count, floor_count;
};

static bool is_before(const struct moment *a, const struct moment *b)
{
    return a->ns != b->ns ? a->ns < b->ns : a->serial < b->serial;
}

static int earliest_first(const void *a, const void *b)
{
    return is_before(b, a) - is_before(a, b);
}

static void push(struct reorder *reorder, const struct moment *moment)
{
    if (reorder->count == reorder->capacity) {
        reorder->capacity = reorder->capacity ? 2 * reorder->capacity : 64;
        reorder->heap = reallocate(reorder->heap, reorder->capacity, sizeof *reorder->heap);
    }
    size_t at = reorder->count++;
    for (; at && is_before(moment, &reorder->heap[(at - 1) / 2]); at = (at - 1) / 2)
        reorder->heap[at] = reorder->heap[(at - 1) / 2];
    reorder->heap[at] = *moment;
}

static void hand_over_earliest(struct reorder *reorder)
{
    struct moment *heap = reorder->heap;
    reorder->client->consume(reorder->client->self, heap);
    const struct moment *last = &heap[--reorder->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < reorder->count; at = child) {
        child += child + 1 < reorder->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = *last;
}

/* A sorted array is still a heap. */
static void put_off_later_half(struct reorder *reorder)
{
    array_sort(reorder->heap, reorder->count, sizeof *reorder->heap, earliest_first);
    reorder->count /= 2;
    reorder->horizon = reorder->heap[reorder->count];
    reorder->has_horizon = true;
}

static void start_batch(struct reorder *reorder)
{
    size_t batch = reorder->batch_count;
    *APPEND(reorder->earliest, reorder->batch_count) = UINT64_MAX;
    while (batch < reorder->floor_count && reorder->count &&
           reorder->heap->ns <= reorder->floors[batch])
        hand_over_earliest(reorder);
}

void reorder_add(struct reorder *reorder, struct moment moment)
{
    if (reorder->serial % reorder->batch_size == 0)
        start_batch(reorder);
    moment.serial = reorder->serial++;
    if (is_before(&moment, &reorder->from))
        return;
    uint64_t *earliest = &reorder->earliest[reorder->batch_count - 1];
    if (moment.ns < *earliest)
        *earliest = moment.ns;
    if (reorder->has_horizon && !is_before(&moment, &reorder->horizon))
        return;
    push(reorder, &moment);
    if (reorder->count == reorder->client->limit)
        put_off_later_half(reorder);
}

static void prepare_next_run(struct reorder *reorder)
{
    free(reorder->floors);
    reorder->floors = reorder->earliest;
    reorder->floor_count = reorder->batch_count;
    for (size_t i = reorder->floor_count; i-- > 1;)
        if (reorder->floors[i] < reorder->floors[i - 1])
            reorder->floors[i - 1] = reorder->floors[i];
    reorder->earliest = NULL;
    reorder->batch_count = 0;
    reorder->serial = 0;
    reorder->from = reorder->horizon;
}

void reorder_run(const struct reorder_client *client)
{
    struct reorder reorder = {.client = client, .batch_size = client->limit / BATCHES_HELD + 1};
    do {
        reorder.has_horizon = false;
        client->produce(client->self, &reorder);
        while (reorder.count)
            hand_over_earliest(&reorder);
        prepare_next_run(&reorder);
    } while (reorder.has_horizon);
    free(reorder.heap);
    free(reorder.floors);
}
