/* Tries the callbacks that run without open. */
#ifndef PMTAP_CHECK_UNOPENED_H
#define PMTAP_CHECK_UNOPENED_H

#include <stdbool.h>

/* True if the plugin takes the settings. */
bool unopened_check(void);

void unopened_try_all(void);

#endif
