#include "interval.h"

#include <inttypes.h>
#include <stdio.h>

enum { NS_PER_MS = 1000000 };

int interval_check(const pmtap_host *host, const char *backend, uint64_t shortest_ns)
{
    if (host->option_number(host, "interval") >= shortest_ns)
        return PMTAP_OK;
    char reason[80];
    snprintf(reason, sizeof reason, "%s.interval must be at least %" PRIu64 "ms, not", backend,
             shortest_ns / NS_PER_MS);
    host->reject(host, "interval", reason, host->option(host, "interval"));
    return PMTAP_E_CONFIG;
}

uint64_t interval_take(const pmtap_host *host, const char *backend, uint64_t shortest_ns)
{
    return interval_check(host, backend, shortest_ns) == PMTAP_OK
               ? host->option_number(host, "interval")
               : shortest_ns;
}
