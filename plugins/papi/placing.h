/* Puts a plan's events into sets. */
#ifndef PMTAP_PAPI_PLACING_H
#define PMTAP_PAPI_PLACING_H

#include "plan.h"

/* Each bundle that fits the counters is whole in some set. An event that a further set N needs too
 * is appended as NAME@N. */
void pmtap_papi_place_events(struct plan *plan);

/* The set that has all of a bundle's events that may take turns, or -1 if they are apart. */
int pmtap_papi_set_of(const struct plan *plan, uint32_t bundle);

/* The event or its copy in that set; otherwise the event. */
const struct event *pmtap_papi_event_in(const struct plan *plan, const struct event *event,
                                        int set);

#endif
