/* Finds threads that, at the same time, wanted more cores than their bindings gave them. */
#ifndef PMTAP_ANALYSIS_CROWDS_H
#define PMTAP_ANALYSIS_CROWDS_H

#include "analysis/placement/placement.h"

/* Adds the crowds of a host whose machine is known. `processes` are the positions of all its
 * processes, in order. */
void crowds_find(struct run_placement *placement, const uint32_t *processes, size_t count,
                 bool has_all_ranks);

#endif
