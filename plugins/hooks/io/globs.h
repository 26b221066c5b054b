/* The lists of io.include and io.exclude. fnmatch may allocate, and depends on the locale. */
#ifndef PMTAP_IO_GLOBS_H
#define PMTAP_IO_GLOBS_H

#include <stdbool.h>

/* Whether a glob of the list matches an absolute path, or a directory above it. */
bool globs_match(const char *list, const char *path);

#endif
