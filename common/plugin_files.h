/* What is installed beside the plugin that calls. */
#ifndef PMTAP_COMMON_PLUGIN_FILES_H
#define PMTAP_COMMON_PLUGIN_FILES_H

#include <limits.h>
#include <stdbool.h>

bool plugin_directory(char path[PATH_MAX]);

/* The real path of hooks/NAME. False if that cannot be read. */
bool plugin_hook(const char *name, char path[PATH_MAX]);

#endif
