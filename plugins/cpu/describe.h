/* Tells the host what a plan counts, and what it cannot. */
#ifndef PMTAP_CPU_DESCRIBE_H
#define PMTAP_CPU_DESCRIBE_H

#include "groups.h"
#include "thread.h"

/* Returns the status of an event or group that cannot count here, if there is one. */
int pmtap_cpu_warn_of_absent(const pmtap_host *host, const struct event_list *list,
                             const struct groups *groups);

/* Adds the metrics, slots and formulas of all but the node's events. */
void pmtap_cpu_describe(struct cpu_backend *cpu, const struct event_list *list,
                        const struct groups *groups);

#endif
