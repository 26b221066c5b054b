/* The hardware counters that the settings ask for. */
#ifndef PMTAP_NVIDIA_REQUEST_H
#define PMTAP_NVIDIA_REQUEST_H

#include "counter_request.h"

/* Rejects each bad setting, and then leaves the mode off and returns false. */
bool request_read(struct request *request, const pmtap_host *host);

/* The names that the options "counters" and "groups" take. */
void request_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);

/* Off if the setting is not a mode. */
enum counter_mode request_mode(const pmtap_host *host);

#endif
