#include "analysis/replay.h"

#include "reader/memory.h"

#include <stdbool.h>
#include <stdlib.h>

/* The earliest time is noted for each batch of events, and the limit holds this many batches. */
enum { BATCHES_HELD = 256 };

struct replay {
    const struct replay_client *client;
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

static void push(struct replay *replay, const struct moment *moment)
{
    if (replay->count == replay->capacity) {
        replay->capacity = replay->capacity ? 2 * replay->capacity : 64;
        replay->heap = reallocate(replay->heap, replay->capacity, sizeof *replay->heap);
    }
    size_t at = replay->count++;
    for (; at && is_before(moment, &replay->heap[(at - 1) / 2]); at = (at - 1) / 2)
        replay->heap[at] = replay->heap[(at - 1) / 2];
    replay->heap[at] = *moment;
}

static void hand_over_earliest(struct replay *replay)
{
    struct moment *heap = replay->heap;
    replay->client->consume(replay->client->self, heap);
    const struct moment *last = &heap[--replay->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < replay->count; at = child) {
        child += child + 1 < replay->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = *last;
}

/* A sorted array is still a heap. */
static void put_off_later_half(struct replay *replay)
{
    array_sort(replay->heap, replay->count, sizeof *replay->heap, earliest_first);
    replay->count /= 2;
    replay->horizon = replay->heap[replay->count];
    replay->has_horizon = true;
}

static void start_batch(struct replay *replay)
{
    size_t batch = replay->batch_count;
    *APPEND(replay->earliest, replay->batch_count) = UINT64_MAX;
    while (batch < replay->floor_count && replay->count &&
           replay->heap->ns <= replay->floors[batch])
        hand_over_earliest(replay);
}

void replay_add(struct replay *replay, struct moment moment)
{
    if (replay->serial % replay->batch_size == 0)
        start_batch(replay);
    moment.serial = replay->serial++;
    if (is_before(&moment, &replay->from))
        return;
    uint64_t *earliest = &replay->earliest[replay->batch_count - 1];
    if (moment.ns < *earliest)
        *earliest = moment.ns;
    if (replay->has_horizon && !is_before(&moment, &replay->horizon))
        return;
    push(replay, &moment);
    if (replay->count == replay->client->limit)
        put_off_later_half(replay);
}

static void prepare_next_run(struct replay *replay)
{
    free(replay->floors);
    replay->floors = replay->earliest;
    replay->floor_count = replay->batch_count;
    for (size_t i = replay->floor_count; i-- > 1;)
        if (replay->floors[i] < replay->floors[i - 1])
            replay->floors[i - 1] = replay->floors[i];
    replay->earliest = NULL;
    replay->batch_count = 0;
    replay->serial = 0;
    replay->from = replay->horizon;
}

void replay_run(const struct replay_client *client)
{
    struct replay replay = {.client = client, .batch_size = client->limit / BATCHES_HELD + 1};
    do {
        replay.has_horizon = false;
        client->produce(client->self, &replay);
        while (replay.count)
            hand_over_earliest(&replay);
        prepare_next_run(&replay);
    } while (replay.has_horizon);
    free(replay.heap);
    free(replay.floors);
}
