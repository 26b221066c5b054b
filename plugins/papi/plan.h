/* Which events count here, and in which sets. */
#ifndef PMTAP_PAPI_PLAN_H
#define PMTAP_PAPI_PLAN_H

#include "event_set.h"

enum { EVENT_NAME_SIZE = 256, BUNDLE_LIMIT = 64 };

/* What libsde gives for a name that no library has registered. */
enum { SDE_UNREGISTERED = -1 };

/* What the user said of an event, where PAPI cannot: =instant, =delta, =double, =thread. */
enum { SAID_INSTANT = 1, SAID_DELTA = 2, SAID_DOUBLE = 4, SAID_THREAD = 8 };

struct event {
    char name[EVENT_NAME_SIZE], unit[PAPI_MIN_STR_LEN], reason[REASON_SIZE];
    const char *component;
    int status;
    uint32_t type, kind, scope; /* as in pmtap_metric */
    int set, place;             /* where its value is, if it counts */
    pmtap_id metric;
    struct set_plan alone;
    const struct event *original; /* null, unless this repeats an event in a further set */
};

struct plan {
    struct library papi;
    struct event events[EVENT_LIMIT];
    struct set_plan sets[SET_LIMIT];
    int event_count, set_count;
    /* Each formula's inputs; bit N stands for events[N]. */
    uint32_t bundles[BUNDLE_LIMIT];
    unsigned bundle_count;
};

/* Whether PAPI knows the event and can count it alone. */
bool pmtap_papi_can_count(const struct plan *plan, const char *name);

/* Appends the event, as absent if it cannot count, unless it is there. Null if there is no room.
 * It is in no set yet. */
const struct event *pmtap_papi_add_event(struct plan *plan, const char *name, unsigned said);

/* Null if it has not been added. */
const struct event *pmtap_papi_find_event(const struct plan *plan, const char *name);

/* Returns false, with the reason in `event`, if the set cannot count. */
bool pmtap_papi_try_set(const struct library *papi, struct set_plan *set, struct event *event);

/* Makes the event absent, and returns false. */
bool pmtap_papi_refuse(struct event *event, int status, const char *reason);

/* Why a start failed, as a status and a reason. */
int pmtap_papi_explain(const struct library *papi, int result, int error, const char **reason);

#endif
