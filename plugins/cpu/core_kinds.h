/* A hybrid CPU has a PMU for each kind of core, and an event counts on only one of them. */
#ifndef PMTAP_CPU_CORE_KINDS_H
#define PMTAP_CPU_CORE_KINDS_H

#include "pmtap_plugin.h"

enum { MAX_CORE_KINDS = 8 };

/* Gives the type of each PMU that serves only some cores, and returns their number. No heap. */
unsigned pmtap_cpu_find_core_kinds(const pmtap_host *host, uint32_t types[MAX_CORE_KINDS]);

#endif
