/* A node's event in one package, from its description to its samples. No heap. */
#ifndef PMTAP_CPU_NODE_GAUGE_H
#define PMTAP_CPU_NODE_GAUGE_H

#include "events.h"
#include "node_events.h"

struct gauge {
    struct gauge *next;
    char name[MAX_EVENT_NAME], unit[SYSFS_UNIT_BYTES];
    pmtap_id metric, track;
    bool is_estimate, is_running;
    struct meter *meters;
    size_t count;
    uint64_t sample_ns; /* of the latest sample */
    double total;
};

/* Adds the event's metric, as the search found it. */
pmtap_id pmtap_cpu_describe_search(const struct meter_search *search, const char *name);

/* Rejects a mistake, or warns of what the machine lacks. */
void pmtap_cpu_tell_of_failure(const struct meter_search *search, const char *name);

/* Takes the first sample. A sum that lacked a meter would be too low, so all start or none. */
void pmtap_cpu_start_gauge(const pmtap_host *host, struct gauge *gauge);
void pmtap_cpu_sample_gauge(const pmtap_host *host, struct gauge *gauge);

/* Async-signal-safe. */
void pmtap_cpu_stop_gauge(struct gauge *gauge);

#endif
