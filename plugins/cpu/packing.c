/* Only trials tell what fits: an event may take two counters or a certain one, and the NMI watchdog
 * may hold another. */
#include "packing.h"

#include "trial.h"

struct packing {
    const struct event_list *list;
    event_set *sets;
    unsigned count;
    unsigned spare_copies;
    event_set countable, placed;
    event_set idle; /* did not run even alone, as on the other kind of core in a hybrid CPU */
};

static unsigned size_of(event_set set)
{
    return (unsigned)__builtin_popcount(set);
}

static bool fits(const struct packing *packing, event_set set)
{
    struct event_code codes[MAX_EVENTS];
    unsigned count = 0;
    for (unsigned i = 0; i < packing->list->count; i++)
        if (set & only_event(i))
            codes[count++] = packing->list->events[i].code;
    const struct trial trial = pmtap_cpu_try_group(codes, count);
    return !trial.error && (trial.ran || !(set & ~packing->idle));
}

/* `index` may be one past the last set, to start another. */
static bool add_to_set(struct packing *packing, unsigned index, event_set events)
{
    const event_set before = index < packing->count ? packing->sets[index] : 0;
    const event_set after = before | events;
    const unsigned copies = size_of(events & ~before & packing->placed);
    if (copies > packing->spare_copies || (size_of(after) > 1 && !fits(packing, after)))
        return false;
    packing->sets[index] = after;
    packing->count += index == packing->count;
    packing->placed |= events;
    packing->spare_copies -= copies;
    return true;
}

/* Prefers the sets that have most of it. One that fits nowhere is left to go in piecemeal. */
static void place_bundle(struct packing *packing, event_set bundle)
{
    for (unsigned i = 0; i < packing->count; i++)
        if (!(bundle & ~packing->sets[i]))
            return;
    for (unsigned lacking = 1; lacking <= size_of(bundle); lacking++)
        for (unsigned i = 0; i < packing->count; i++)
            if (size_of(bundle & ~packing->sets[i]) == lacking && add_to_set(packing, i, bundle))
                return;
    add_to_set(packing, packing->count, bundle);
}

/* The largest first, since the small ones fill the gaps. */
static void place_bundles(struct packing *packing)
{
    const struct event_list *list = packing->list;
    for (unsigned size = size_of(packing->countable); size > 0; size--)
        for (unsigned i = 0; i < list->bundle_count; i++)
            if (size_of(list->bundles[i] & packing->countable) == size)
                place_bundle(packing, list->bundles[i] & packing->countable);
}

/* In order and only at the end, so that neighbours in the list tend to count together. */
static void place_the_rest(struct packing *packing)
{
    for (unsigned i = 0; i < packing->list->count; i++) {
        const event_set event = only_event(i) & packing->countable & ~packing->placed;
        if (event && !(packing->count && add_to_set(packing, packing->count - 1, event)))
            add_to_set(packing, packing->count, event);
    }
}

unsigned pmtap_cpu_pack(struct event_list *list, event_set sets[MAX_EVENTS])
{
    struct packing packing = {.list = list, .spare_copies = MAX_EVENTS - list->count};
    packing.sets = sets;
    for (unsigned i = 0; i < list->count; i++) {
        struct event *event = &list->events[i];
        if (!is_for_threads(event) || !needs_pmu(&event->code))
            continue;
        const struct trial alone = pmtap_cpu_try_event(event);
        if (alone.error)
            pmtap_cpu_explain(event, alone.error);
        else
            packing.countable |= only_event(i);
        if (!alone.ran)
            packing.idle |= only_event(i);
    }
    place_bundles(&packing);
    place_the_rest(&packing);
    return packing.count;
}
