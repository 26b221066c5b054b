/* A PAPI event set on the calling thread. */
#ifndef PMTAP_PAPI_EVENT_SET_H
#define PMTAP_PAPI_EVENT_SET_H

#include "descriptors.h"
#include "library.h"

enum { EVENT_LIMIT = 32, SET_LIMIT = 12 };

struct set_plan {
    int component, count, codes[EVENT_LIMIT];
    bool is_sampled, is_exclusive;
    bool has_times;   /* it is a group of perf_event's, which may have to take turns */
    bool is_attached; /* PAPI runs one set of a component on a thread, plus any attached to it */
};

struct event_set {
    int handle;
    struct opened opened;
};

/* These two allocate and are for one thread at a time, since PAPI's tables are not all locked.
 * The first returns PAPI's result, and leaves nothing behind if it fails. */
int pmtap_papi_start_set(const struct library *papi, const struct set_plan *plan, bool is_trial,
                         struct event_set *set);
void pmtap_papi_end_set(const struct library *papi, struct event_set *set);

/* Lets `count` sets exist without PAPI moving its table of them, which reads use unlocked. */
void pmtap_papi_make_room(const struct library *papi, int count);

#endif
