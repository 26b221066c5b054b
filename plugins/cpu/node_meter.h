/* One counter of a package: a CPU-wide perf event, or a zone of powercap. No heap. */
#ifndef PMTAP_CPU_NODE_METER_H
#define PMTAP_CPU_NODE_METER_H

#include "pmtap_plugin.h"

#include <stdbool.h>

#define POWERCAP_DIRECTORY "class/powercap"

struct meter {
    uint32_t package;
    double step; /* units for each count */

    char zone[32];  /* empty for a perf event */
    uint64_t range; /* where a zone wraps */

    uint32_t type, cpu;
    uint64_t config[3];
    int descriptor;
    uint64_t id; /* the kernel's, by which we know the descriptor; 0 if closed */

    struct meter_reading {
        uint64_t count, enabled, running;
    } last;
    double total; /* in units, since it was started */
    bool was_scaled;
};

/* These return 0 or an errno value. */
int pmtap_cpu_start_meter(const pmtap_host *host, struct meter *meter);
int pmtap_cpu_advance_meter(const pmtap_host *host, struct meter *meter);

/* Async-signal-safe. */
void pmtap_cpu_stop_meter(struct meter *meter);

/* The longest time between reads in which it cannot wrap unseen. */
uint64_t pmtap_cpu_meter_patience_ns(const struct meter *meter);

/* Where pmtap has no threads, descriptors are in the application's table. This moves one out of its
 * way, if there is room, and returns its number. */
int pmtap_cpu_move_aside(int descriptor);

#endif
