/* What PAPI offers on this machine, for `pmtap list` and `pmtap doctor`. */
#ifndef PMTAP_PAPI_INVENTORY_H
#define PMTAP_PAPI_INVENTORY_H

#include <pmtap_plugin.h>

int pmtap_papi_list_events(const pmtap_host *host, pmtap_offer offer, void *listener);
void pmtap_papi_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

#endif
