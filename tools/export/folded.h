/* Exports stacks as the lines that flame graphs are drawn from. See docs/commands.md. */
#ifndef PMTAP_EXPORT_FOLDED_H
#define PMTAP_EXPORT_FOLDED_H

#include "export/trace.h"

/* Takes the window and the steps from `options`; `root` is as in a dictionary. Adds to the
 * catalog's warnings. Returns null, or why there is nothing to write. */
const char *folded_write(FILE *out, struct catalog *catalog, const struct placement *places,
                         const struct trace_options *options, const char *root);

#endif
