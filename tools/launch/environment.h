/* Checks the settings with the core's own code, and hands them on in the environment. */
#ifndef PMTAP_LAUNCH_ENVIRONMENT_H
#define PMTAP_LAUNCH_ENVIRONMENT_H

#include "reader/text.h"

/* Reads the settings as the program would, then the flags, which are KEY=VALUE. `config` may be
 * null. What is wrong has been reported, and is counted by pmtap_config_errors. */
void run_settings_read(const char *config, const struct lines *flags);

/* After run_settings_read. `backend` is one to add, or null. On success
 * pmtap_settings holds absolute paths, and `hooks` the names of the variables, other than settings,
 * that backends have set. Returns an exit status, and has reported any failure. */
int run_settings_prepare(const char *backend, struct lines *hooks);

#endif
