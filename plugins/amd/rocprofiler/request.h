/* The hardware counters that the settings ask for. */
#ifndef PMTAP_AMD_REQUEST_H
#define PMTAP_AMD_REQUEST_H

#include "counter_request.h"
#include "problem.h"

/* Rejects each bad setting, and then leaves the mode off and returns false. It needs no device. */
bool request_read(struct request *request, const pmtap_host *host);

/* Exchanges the shipped groups for those of a chip. */
bool request_suit(struct request *request, const char *chip, struct problem *problem);

/* The names that the options "counters" and "groups" take. */
void request_list(const char *key, pmtap_offer offer, void *listener);

/* Off if `text` is null or not a mode. */
enum counter_mode request_mode(const char *text);

#endif
