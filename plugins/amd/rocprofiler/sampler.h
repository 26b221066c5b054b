/* Counts whole devices over time. The caller keeps to one thread at a time. */
#ifndef PMTAP_AMD_SAMPLER_H
#define PMTAP_AMD_SAMPLER_H

#include "problem.h"

/* Without the capability the SDK only warns, and gives values that are too low. */
bool sampler_is_permitted(struct problem *problem);

/* While the SDK initialises. */
bool sampler_configure(struct problem *problem);

/* Ends the pass that is under way on each device that has run work, and may begin the next. */
void sampler_turn(const pmtap_host *host, bool goes_on);

/* Warns if no round of passes was ever completed, and no reason has been given. */
void sampler_conclude(const pmtap_host *host);

#endif
