/* Finds out what the kernel will count by asking it to. */
#ifndef PMTAP_CPU_TRIAL_H
#define PMTAP_CPU_TRIAL_H

#include "counter.h"

#include <errno.h>

/* A group can open and still never be scheduled, as when the NMI watchdog holds a counter. */
struct trial {
    int error;
    bool ran;
};

struct trial pmtap_cpu_try_group(const struct event_code *codes, unsigned count);

/* Widens the event to every mode if its PMU can exclude none, as msr cannot. */
struct trial pmtap_cpu_try_event(struct event *event);

/* The fewest heirs with which this kernel counts new threads. */
enum heirs pmtap_cpu_try_heirs(void);

/* Makes the event absent, with the reason for a trial's error. */
void pmtap_cpu_explain(struct event *event, int error);

static inline bool means_no_such_event(int error)
{
    return error == ENOENT || error == ENODEV || error == EOPNOTSUPP;
}

#endif
