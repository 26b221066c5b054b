/* What the kernel says of a thread of this process. No heap. */
#ifndef PMTAP_TOPOLOGY_TASKS_H
#define PMTAP_TOPOLOGY_TASKS_H

#include "cpu_mask.h"

#define TASKS_PATH "/proc/self/task"

/* Since the thread began. */
struct usage {
    uint64_t running_ns, waiting_ns; /* on a CPU, and for one */
    uint64_t turns;
};

/* Async-signal-safe. */
bool task_binding(uint32_t tid, struct cpu_mask *cpus);

/* Returns false, and leaves `usage` alone, if the thread has gone or the kernel does not tell. */
bool task_usage(uint32_t tid, struct usage *usage);

bool task_is_pmtaps(uint32_t tid);

/* The percentage of `ns` in which a thread ran or had work to run. */
unsigned load_between(struct usage before, struct usage after, uint64_t ns);

#endif
