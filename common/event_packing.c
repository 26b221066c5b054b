#include "event_packing.h"

static unsigned size_of(uint32_t set)
{
    return (unsigned)__builtin_popcount(set);
}

/* `index` may be one past the last set, to start another. */
static bool add_to_set(struct packing *packing, unsigned index, uint32_t events)
{
    const uint32_t before = index < packing->set_count ? packing->sets[index] : 0;
    const uint32_t after = before | events;
    const unsigned copies = size_of(events & ~before & packing->placed);
    if (copies > packing->spare_copies ||
        (size_of(after) > 1 && !packing->fits(packing->context, after)))
        return false;
    packing->sets[index] = after;
    packing->set_count += index == packing->set_count;
    packing->placed |= events;
    packing->spare_copies -= copies;
    return true;
}

/* Prefers the sets that have most of it. One that fits nowhere is left to go in piecemeal. */
static void place_bundle(struct packing *packing, uint32_t bundle)
{
    for (unsigned i = 0; i < packing->set_count; i++)
        if (!(bundle & ~packing->sets[i]))
            return;
    for (unsigned lacking = 1; lacking <= size_of(bundle); lacking++)
        for (unsigned i = 0; i < packing->set_count; i++)
            if (size_of(bundle & ~packing->sets[i]) == lacking && add_to_set(packing, i, bundle))
                return;
    add_to_set(packing, packing->set_count, bundle);
}

/* The largest first, since the small ones fill the gaps. */
static void place_bundles(struct packing *packing)
{
    for (unsigned size = size_of(packing->events); size > 0; size--)
        for (unsigned i = 0; i < packing->bundle_count; i++)
            if (size_of(packing->bundles[i] & packing->events) == size)
                place_bundle(packing, packing->bundles[i] & packing->events);
}

/* In order and only at the end, so that neighbours in the list tend to count together. */
static void place_the_rest(struct packing *packing)
{
    for (unsigned i = 0; i < PACKING_LIMIT; i++) {
        const uint32_t event = UINT32_C(1) << i & packing->events & ~packing->placed;
        if (event && !(packing->set_count && add_to_set(packing, packing->set_count - 1, event)))
            add_to_set(packing, packing->set_count, event);
    }
}

void pack_events(struct packing *packing)
{
    place_bundles(packing);
    place_the_rest(packing);
}
