/* Gives a process its part of its node's metrics, and gives that to its main thread's regions. */
#ifndef PMTAP_ANALYSIS_NODE_PARTS_H
#define PMTAP_ANALYSIS_NODE_PARTS_H

#include "analysis/nodes/nodes.h"
#include "analysis/process.h"

/* Fills in the process's `node_parts`, and the amounts of its call tree's `launched`. */
void analyse_node_parts(struct process *process, const struct recording *recording,
                        struct nodes *nodes, struct notes *notes);

#endif
