/* Turns papi.events and papi.groups into a plan. */
#ifndef PMTAP_PAPI_SETTINGS_H
#define PMTAP_PAPI_SETTINGS_H

#include "group.h"
#include "plan.h"

extern const struct group_shelf pmtap_papi_shelf;

/* Loads PAPI and tries each event. `group` is room to work in. With `defines_formulas`, those of
 * the groups go into the recording. False if a setting was rejected; the rest still count. */
bool pmtap_papi_make_plan(struct plan *plan, const pmtap_host *host, struct group *group,
                          bool defines_formulas);

#endif
