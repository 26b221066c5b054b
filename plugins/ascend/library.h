/* Finds Huawei's libraries, which are never unloaded. */
#ifndef PMTAP_ASCEND_LIBRARY_H
#define PMTAP_ASCEND_LIBRARY_H

#include "problem.h"

/* Null if the process has not loaded it. */
void *library_if_loaded(const char *name);

/* These give null, and say why, if there is none. A `path` that is not empty beats the search. */
void *library_of_driver(const char *name, struct problem *problem);
void *library_of_toolkit(const char *name, const char *path, struct problem *problem);

/* Stores a function, or null, in the pointer at `place`. */
bool library_bind(void *library, const char *name, void *place);

#endif
