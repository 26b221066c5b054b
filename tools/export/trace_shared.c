#include "export/trace_shared.h"

#include "export/bytes.h"
#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

struct shared_counter *shared_counter_of(struct shared_counters *all, struct text host,
                                         const struct profile_object *device,
                                         const struct profile_metric *metric)
{
    if (!device || !metric || metric->scope == PMTAP_OF_PROCESS)
        return NULL;
    struct text uuid = profile_attribute(device->attributes, "uuid");
    if (!uuid.length)
        return NULL;
    const struct text parts[] = {host, uuid, metric->backend, metric->name};
    struct bytes key = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct text part = text_start(parts[i], PMTAP_NAME_MAX);
        bytes_add(&key, &part.length, sizeof part.length);
        bytes_add(&key, part.bytes, part.length);
    }
    uint32_t number = names_add(&all->keys, (struct text){(const char *)key.data, key.length});
    free(key.data);
    if (number > all->count) /* NOLINTNEXTLINE(bugprone-sizeof-expression): items are pointers */
        *APPEND(all->items, all->count) = allocate(1, sizeof(struct shared_counter));
    return all->items[number - 1];
}

bool shared_counter_covers(const struct shared_counter *counter, uint64_t time)
{
    for (size_t i = 0; i < counter->count; i++)
        if (counter->covered[i].begin <= time && time <= counter->covered[i].end)
            return true;
    return false;
}

/* Processes that ran together leave one stretch, which keeps the search short. */
void shared_counter_cover(struct shared_counter *counter, struct interval stretch)
{
    for (struct interval *known = counter->covered;
         known && known < counter->covered + counter->count; known++) {
        if (stretch.begin <= known->end && known->begin <= stretch.end) {
            known->begin = stretch.begin < known->begin ? stretch.begin : known->begin;
            known->end = larger(known->end, stretch.end);
            return;
        }
    }
    *APPEND(counter->covered, counter->count) = stretch;
}

void shared_counters_free(struct shared_counters *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i]->covered);
        free(all->items[i]);
    }
    free(all->items);
    names_free(&all->keys);
    *all = (struct shared_counters){0};
}
