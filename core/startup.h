/* Makes a recorder, and opens the gate. The caller holds the lifecycle lock. */
#ifndef PMTAP_STARTUP_H
#define PMTAP_STARTUP_H

#include <stdbool.h>

#include "pmtap.h"

enum pmtap_outcome {
    PMTAP_STARTED,
    PMTAP_REFUSED, /* another try may follow */
    PMTAP_FAILED
};

/* `status` is for the caller of pmtap_init, and may be an error although recording has started. */
enum pmtap_outcome pmtap_startup(const char *config_path, const pmtap_setup *setup, int *status);

/* In a forked child, with its parent's settings. */
enum pmtap_outcome pmtap_startup_child(void);

#endif
