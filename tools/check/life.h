/* Takes the plugin from open to close, in the order and on the threads that the core uses. */
#ifndef PMTAP_CHECK_LIFE_H
#define PMTAP_CHECK_LIFE_H

#include "check/trial.h"

void life_live(enum situation situation);

void *life_self(void);
pmtap_phase life_phase(void);

#endif
