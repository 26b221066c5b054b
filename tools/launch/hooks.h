/* --hook: puts libraries from lib/pmtap/hooks into the program. */
#ifndef PMTAP_LAUNCH_HOOKS_H
#define PMTAP_LAUNCH_HOOKS_H

#include "reader/text.h"

/* Ends with a null. */
extern const char *const run_hook_names[];

/* Adds a comma-separated list of those names to `chosen`. */
void run_hooks_choose(const char *list, struct lines *chosen);

/* After run_settings_read. Whether each was built, which says more than a missing backend would.
 * This and the next return an exit status, and have reported any failure. */
int run_hooks_check(const struct lines *chosen);

/* After run_settings_prepare. Sets the variables through which they enter `program`. */
int run_hooks_export(const struct lines *chosen, const char *program);

/* After the run with that tree: names each hook that saw nothing, and says what it needs. */
void run_hooks_explain_silence(const struct lines *chosen, const char *program, const char *tree);

#endif
