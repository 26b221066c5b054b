/* The absolute paths under which files are recorded. These functions may change errno. */
#ifndef PMTAP_IO_PATHS_H
#define PMTAP_IO_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* The path as the program spelt it, without "." and "..": `path` itself, `room`, or null. */
const char *path_absolute(int directory, const char *path, char room[PATH_MAX]);

/* The path that the kernel has for a descriptor: `room`, or null. */
const char *path_of_descriptor(int descriptor, char room[PATH_MAX]);

/* Whether it is `directory`, or lies below it. */
bool path_is_within(const char *path, const char *directory);

#endif
