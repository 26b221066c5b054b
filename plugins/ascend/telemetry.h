/* Power, load, memory, clocks and links, through DCMI. Each function serves the callback of its
 * name. */
#ifndef PMTAP_ASCEND_TELEMETRY_H
#define PMTAP_ASCEND_TELEMETRY_H

#include "visible.h"

/* Loads DCMI, unless auto chose the backend and the driver is plainly not there. */
struct problem telemetry_load(const pmtap_host *host);

int telemetry_check(const pmtap_host *host);
void telemetry_list_devices(pmtap_offer offer, void *listener);
void telemetry_diagnose(pmtap_verdict tell, void *listener);

int telemetry_open(const pmtap_host *host);
void telemetry_start(void);
uint64_t telemetry_poll(uint64_t now_ns);
void telemetry_flush(void);
void telemetry_close(void);

/* What the command can see now. */
struct survey {
    struct inventory inventory;
    struct selection visible;
};

void survey_take(struct survey *survey);

#endif
