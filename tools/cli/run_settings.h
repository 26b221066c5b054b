/* Checks the settings with the core's own code, and hands them on in the environment. */
#ifndef PMTAP_CLI_RUN_SETTINGS_H
#define PMTAP_CLI_RUN_SETTINGS_H

#include "reader/text.h"

/* `config` may be null; `flags` are KEY=VALUE. On success pmtap_settings holds absolute paths.
 * Returns an exit status, and has reported any failure. */
int run_settings_prepare(const char *config, const struct lines *flags);

#endif
