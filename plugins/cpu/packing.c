#include "packing.h"

#include "event_packing.h"
#include "trial.h"

_Static_assert((int)MAX_EVENTS == (int)PACKING_LIMIT, "the sets are copied whole");

struct candidates {
    const struct event_list *list;
    event_set idle; /* did not run even alone, as on the other kind of core in a hybrid CPU */
};

static bool fits(const void *context, event_set set)
{
    const struct candidates *candidates = context;
    struct event_code codes[MAX_EVENTS];
    unsigned count = 0;
    for (unsigned i = 0; i < candidates->list->count; i++)
        if (set & only_event(i))
            codes[count++] = candidates->list->events[i].code;
    const struct trial trial = pmtap_cpu_try_group(codes, count);
    return !trial.error && (trial.ran || !(set & ~candidates->idle));
}

unsigned pmtap_cpu_pack(struct event_list *list, event_set sets[MAX_EVENTS])
{
    struct candidates candidates = {.list = list};
    struct packing packing = {.bundles = list->bundles,
                              .bundle_count = list->bundle_count,
                              .spare_copies = MAX_EVENTS - list->count,
                              .fits = fits,
                              .context = &candidates};
    for (unsigned i = 0; i < list->count; i++) {
        struct event *event = &list->events[i];
        if (!is_for_threads(event) || !needs_pmu(&event->code))
            continue;
        const struct trial alone = pmtap_cpu_try_event(event);
        if (alone.error)
            pmtap_cpu_explain(event, alone.error);
        else
            packing.events |= only_event(i);
        if (!alone.ran)
            candidates.idle |= only_event(i);
    }
    pack_events(&packing);
    memcpy(sets, packing.sets, sizeof packing.sets);
    return packing.set_count;
}
