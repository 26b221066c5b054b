/* How busy a process kept its devices, and which of its regions their energy is charged to. */
#ifndef PMTAP_ANALYSIS_DEVICE_TIME_H
#define PMTAP_ANALYSIS_DEVICE_TIME_H

#include "analysis/process.h"

/* Completes the process's devices, its figures from traced_ns on, and the joules of what its
 * regions launched. What needs the timeline is absent without it. */
void analyse_device_time(struct process *process, const struct recording *recording,
                         const struct matches *matches, struct sharing *sharing,
                         bool reads_timeline, struct notes *notes);

/* The process's first thread if it has regions, or else the one that launched most. */
uint32_t main_slot_of(const struct call_tree *calls);

/* Null if the timeline is there and wanted. */
const char *why_no_timeline(const struct profile *profile, bool is_wanted);

#endif
