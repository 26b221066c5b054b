/* The directory of one capture of counters, and its description in the recording. */
#ifndef PMTAP_ASCEND_CAPTURE_H
#define PMTAP_ASCEND_CAPTURE_H

#include "problem.h"

#include <limits.h>

/* Fixes the place for captures, for the program may change its directory. */
bool capture_choose_parent(const pmtap_host *host, struct problem *problem);

/* Makes an empty one that no other rank, window or run has. */
bool capture_make_directory(char path[PATH_MAX], struct problem *problem);

/* As it begins. `devices` has a bit for each index of the runtime. */
void capture_describe(const pmtap_host *host, const char *path, const char *group,
                      uint64_t devices);

#endif
