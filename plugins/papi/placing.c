#include "placing.h"

#include "event_packing.h"

#include <stdio.h>
#include <string.h>

enum { SUFFIX_SIZE = 16 };

_Static_assert((int)EVENT_LIMIT <= (int)PACKING_LIMIT, "an event is a bit");

/* Its count, if the set lacks the code. */
static int place_of(const struct set_plan *set, int code)
{
    int place = 0;
    while (place < set->count && set->codes[place] != code)
        place++;
    return place;
}

static bool join(const struct library *papi, struct set_plan *set, struct event *event, int code)
{
    event->place = place_of(set, code);
    if (event->place < set->count)
        return true;
    set->codes[set->count++] = code;
    if (pmtap_papi_try_set(papi, set, event))
        return true;
    set->count--;
    return false;
}

/* Only the kernel lets sets take turns. PAPI's own multiplexing would use a timer and a signal. */
static bool make_way(const struct library *papi, struct set_plan *full, struct event *event)
{
    struct set_plan attached = *full;
    attached.is_attached = true;
    if (!full->has_times || full->is_sampled || !pmtap_papi_try_set(papi, &attached, event))
        return pmtap_papi_refuse(event, PMTAP_E_BUSY,
                                 "it does not fit beside the events named before it");
    full->is_attached = true;
    return true;
}

/* Only a component's last set is tried, so that neighbours count at the same time. */
static void place(struct plan *plan, struct event *event, bool starts_set)
{
    const struct set_plan *alone = &event->alone;
    struct set_plan *last = NULL;
    for (int i = 0; i < plan->set_count; i++) {
        struct set_plan *set = &plan->sets[i];
        if (set->component == alone->component && set->is_sampled == alone->is_sampled) {
            last = set;
            event->set = i;
        }
    }
    if (last && !starts_set && join(&plan->papi, last, event, alone->codes[0]))
        return;
    if (plan->set_count == SET_LIMIT) {
        pmtap_papi_refuse(event, PMTAP_E_FULL, "the events need too many event sets; name fewer");
    } else if (!last || make_way(&plan->papi, last, event)) {
        event->set = plan->set_count++;
        event->place = 0;
        plan->sets[event->set] = *alone;
    }
}

static bool may_take_turns(const struct event *event)
{
    return event->status == PMTAP_OK && event->alone.has_times && !event->alone.is_sampled;
}

static bool fits(const void *context, uint32_t members)
{
    const struct plan *plan = context;
    struct set_plan set = plan->events[__builtin_ctz(members)].alone;
    struct event scapegoat;
    for (; members; members &= members - 1) {
        const int code = plan->events[__builtin_ctz(members)].alone.codes[0];
        if (place_of(&set, code) == set.count)
            set.codes[set.count++] = code;
    }
    return pmtap_papi_try_set(&plan->papi, &set, &scapegoat);
}

static void place_copy(struct plan *plan, const struct event *original, bool starts_set)
{
    struct event *copy = &plan->events[plan->event_count];
    *copy = *original;
    copy->original = original;
    if (copy->status == PMTAP_OK)
        place(plan, copy, starts_set);
    const size_t length = strnlen(copy->name, sizeof copy->name - SUFFIX_SIZE);
    snprintf(copy->name + length, SUFFIX_SIZE, "@%d", copy->set + 1);
    plan->event_count += copy->status == PMTAP_OK;
}

/* Returns the events that it dealt with. */
static uint32_t place_bundles(struct plan *plan)
{
    struct packing packing = {.bundles = plan->bundles,
                              .bundle_count = plan->bundle_count,
                              .spare_copies = (unsigned)(EVENT_LIMIT - plan->event_count),
                              .fits = fits,
                              .context = plan};
    for (unsigned bundle = 0; bundle < plan->bundle_count; bundle++)
        for (int i = 0; i < plan->event_count; i++)
            if (may_take_turns(&plan->events[i]))
                packing.events |= plan->bundles[bundle] & UINT32_C(1) << i;
    pack_events(&packing);
    uint32_t placed = 0;
    for (const uint32_t *set = packing.sets; set < packing.sets + packing.set_count; set++) {
        for (uint32_t rest = *set; rest; rest &= rest - 1) {
            const int index = __builtin_ctz(rest);
            if (placed >> index & 1)
                place_copy(plan, &plan->events[index], rest == *set);
            else
                place(plan, &plan->events[index], rest == *set);
        }
        placed |= *set;
    }
    return placed;
}

void pmtap_papi_place_events(struct plan *plan)
{
    const int originals = plan->event_count;
    const uint32_t placed = place_bundles(plan);
    for (int i = 0; i < originals; i++)
        if (plan->events[i].status == PMTAP_OK && !(placed >> i & 1))
            place(plan, &plan->events[i], false);
}

const struct event *pmtap_papi_event_in(const struct plan *plan, const struct event *event, int set)
{
    for (int i = 0; i < plan->event_count; i++)
        if (plan->events[i].original == event && plan->events[i].set == set)
            return &plan->events[i];
    return event;
}

static bool is_whole_in(const struct plan *plan, uint32_t bundle, int set)
{
    for (; bundle; bundle &= bundle - 1) {
        const struct event *event = &plan->events[__builtin_ctz(bundle)];
        if (may_take_turns(event) && pmtap_papi_event_in(plan, event, set)->set != set)
            return false;
    }
    return true;
}

int pmtap_papi_set_of(const struct plan *plan, uint32_t bundle)
{
    for (int set = 0; set < SET_LIMIT; set++)
        if (is_whole_in(plan, bundle, set))
            return set;
    return -1;
}
