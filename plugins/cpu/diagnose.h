/* For pmtap doctor: tries each kind of counting, and says how to get what is missing. */
#ifndef PMTAP_CPU_DIAGNOSE_H
#define PMTAP_CPU_DIAGNOSE_H

#include "pmtap_plugin.h"

void pmtap_cpu_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

#endif
