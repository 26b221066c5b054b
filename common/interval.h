/* The option `interval` of a backend that is polled. */
#ifndef PMTAP_COMMON_INTERVAL_H
#define PMTAP_COMMON_INTERVAL_H

#include <pmtap_plugin.h>

/* Rejects one below `shortest_ns`, which is whole milliseconds, and returns PMTAP_E_CONFIG. */
int interval_check(const pmtap_host *host, const char *backend, uint64_t shortest_ns);

/* The option's value, or `shortest_ns` after rejecting it. */
uint64_t interval_take(const pmtap_host *host, const char *backend, uint64_t shortest_ns);

#endif
