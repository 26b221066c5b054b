/* CPU time that a process spent on threads which its counters do not see. */
#ifndef PMTAP_ANALYSIS_UNCOUNTED_THREADS_H
#define PMTAP_ANALYSIS_UNCOUNTED_THREADS_H

#include "analysis/process.h"

/* Summed over the processes in which that is much. */
struct uncounted {
    uint32_t processes;
    double cpu_ns, counted_ns; /* the program's, and the most that threads with regions used */
    bool has_scope;            /* the counters are the cpu backend's */
};

void uncounted_add(struct uncounted *uncounted, const struct process *process);

/* Null if there is nothing to say of a run of `processes`. The caller frees it. */
char *uncounted_note(const struct uncounted *uncounted, uint32_t processes);

#endif
