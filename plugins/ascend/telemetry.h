/* Power, load, memory, clocks and links, through DCMI. */
#ifndef PMTAP_ASCEND_TELEMETRY_H
#define PMTAP_ASCEND_TELEMETRY_H

#include "device_telemetry.h"
#include "visible.h"

/* Loads DCMI, unless auto chose the backend and the driver is plainly not there. */
struct problem telemetry_load(const pmtap_host *host);

/* What the command can see now. */
struct survey {
    struct inventory inventory;
    struct selection visible;
};

void survey_take(struct survey *survey);

#endif
