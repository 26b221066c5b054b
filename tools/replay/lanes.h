/* Cuts the threads of a run into a graph's slices, at their calls and at the edges of regions. */
#ifndef PMTAP_REPLAY_LANES_H
#define PMTAP_REPLAY_LANES_H

#include "analysis/messages/messages.h"
#include "replay/graph.h"

struct lanes {
    uint32_t **slices; /* by process and call; null for a process without a rank */
    size_t process_count;
    uint32_t ranks; /* that have a lane */
};

/* Fails if the run has more slices than a graph can number. Free the lanes either way. */
bool lanes_add(struct lanes *lanes, struct graph *graph, const struct messages *messages);
void lanes_free(struct lanes *lanes);

/* NO_SLICE for NO_CALL. */
uint32_t lanes_slice(const struct lanes *lanes, uint32_t process, uint32_t call);

#endif
