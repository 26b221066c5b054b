/* Finds Huawei's libraries, which are never unloaded. */
#ifndef PMTAP_ASCEND_LIBRARY_H
#define PMTAP_ASCEND_LIBRARY_H

#include "problem.h"
#include "symbols.h"

#define INSTALL_CANN "install CANN and source its set_env.sh, which sets ASCEND_HOME_PATH"

/* Null if the process has not loaded it. */
void *library_if_loaded(const char *name);

/* These give null, and say why, if there is none. A `path` that is not empty beats the search. */
void *library_of_driver(const char *name, struct problem *problem);
void *library_of_toolkit(const char *name, const char *path, struct problem *problem);

/* Whether msPTI will find a library that it loads itself: in ASCEND_HOME_PATH, or by name. */
bool library_is_in_environment(const char *name);

/* For a library of the toolkit, which has to have them all. */
bool library_bind(void *library, const char *name, const struct symbol *symbols,
                  struct problem *problem);

#endif
