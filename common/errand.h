/* Runs something that may hang, on behalf of an application thread that must not. */
#ifndef PMTAP_COMMON_ERRAND_H
#define PMTAP_COMMON_ERRAND_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* False if it has not ended within the host's patience; it is then left running. */
bool errand_run(const pmtap_host *host, void *(*errand)(void *));

#endif
