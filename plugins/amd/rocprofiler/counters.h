/* Hardware counters in a program: each device's plan, and counting by kernel. */
#ifndef PMTAP_AMD_COUNTERS_H
#define PMTAP_AMD_COUNTERS_H

#include "plan.h"

#define NOT_COUNTED "no hardware counters"

/* The request, with its mode off if the settings were rejected; null without memory. */
const struct request *counters_open(const pmtap_host *host);

/* Made at the first call, on any thread. Null, with the reason logged, if it cannot count. */
const struct plan *counters_plan(struct agent *agent);

/* While the SDK initialises. Kernels are counted while `context` runs, after counters_enable. */
bool counters_configure(uint64_t context, struct problem *problem);
void counters_enable(void);

/* How many kernels were counted and have not had their results. */
uint64_t counters_outstanding(void);

#endif
