/* Shares out hardware events among sets that each fit the counters. */
#ifndef PMTAP_CPU_PACKING_H
#define PMTAP_CPU_PACKING_H

#include "events.h"

/* Returns the number of sets, and makes the events that cannot count absent. Each bundle that fits
 * the counters is whole in some set, so an event may be in several; the sets' sizes and the list's
 * other events add up to MAX_EVENTS at most. */
unsigned pmtap_cpu_pack(struct event_list *list, event_set sets[MAX_EVENTS]);

#endif
