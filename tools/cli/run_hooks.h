/* --hook: puts libraries from lib/pmtap/hooks into the program. */
#ifndef PMTAP_CLI_RUN_HOOKS_H
#define PMTAP_CLI_RUN_HOOKS_H

#include "reader/text.h"

/* Adds the names in a comma-separated list to `chosen`. Both of these return an exit status, and
 * have reported any failure. */
int run_hooks_choose(const char *list, struct lines *chosen);

/* After run_settings_prepare. Sets the variables through which they enter `program`. */
int run_hooks_export(const struct lines *chosen, const char *program);

/* Says what each needs in order to record anything. */
void run_hooks_advise(const struct lines *chosen);

#endif
