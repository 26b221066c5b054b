/* --hook: puts libraries from lib/pmtap/hooks into the program. */
#ifndef PMTAP_CLI_RUN_HOOKS_H
#define PMTAP_CLI_RUN_HOOKS_H

#include "reader/text.h"

/* Adds the names in a comma-separated list to `chosen`. The first three return an exit status, and
 * have reported any failure. */
int run_hooks_choose(const char *list, struct lines *chosen);

/* After run_settings_read. Whether each was built, which says more than a missing backend would. */
int run_hooks_check(const struct lines *chosen);

/* After run_settings_prepare. Sets the variables through which they enter `program`. */
int run_hooks_export(const struct lines *chosen, const char *program);

/* After the run with that tree: names each hook that saw nothing, and says what it needs. */
void run_hooks_explain_silence(const struct lines *chosen, const char *program, const char *tree);

#endif
