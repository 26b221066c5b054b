/* The setting `counters` of a device backend. */
#ifndef PMTAP_COMMON_COUNTER_MODE_H
#define PMTAP_COMMON_COUNTER_MODE_H

#include <pmtap_plugin.h>
#include <stdbool.h>

enum counter_mode { COUNTERS_OFF, COUNTERS_SAMPLING, COUNTERS_KERNEL, COUNTERS_REGION };

/* Those that a backend has, besides off. */
struct counter_modes {
    const char *backend;
    const char *names;                     /* for messages, as in "sampling or kernel" */
    const char *help[COUNTERS_REGION + 1]; /* null for one that it lacks */
};

/* Off if `text` is null or none of them. */
enum counter_mode counter_mode_named(const struct counter_modes *modes, const char *text);

void counter_modes_offer(const struct counter_modes *modes, pmtap_offer offer, void *listener);

/* Rejects an unknown mode, or groups or metrics without one, and then returns false. */
bool counter_mode_check(const struct counter_modes *modes, const pmtap_host *host);

#endif
