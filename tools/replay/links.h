/* Gives a graph's calls their inputs, from the matched messages and collectives. */
#ifndef PMTAP_REPLAY_LINKS_H
#define PMTAP_REPLAY_LINKS_H

#include "replay/lanes.h"

/* Returns how many receives could not be tied to their sends, which are off the timeline or, by the
 * clocks, come too late. */
uint64_t links_add(struct graph *graph, const struct lanes *lanes, const struct messages *messages);

#endif
