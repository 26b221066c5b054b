/* Loads the plugin as the core would, and checks its table. */
#ifndef PMTAP_CHECK_LOAD_H
#define PMTAP_CHECK_LOAD_H

#include "plugin.h"

/* A copy of the table, in which what the plugin does not know is zero. */
extern const pmtap_backend *const backend;

/* False, with a fault in the ledger, if it cannot be run. */
bool load_plugin(const char *path);

#endif
