/* Loads a second instance of a shared library, with state of its own but the process's C library.
 * dlmopen would bring a second one, whose thread keys collide with the program's. */
#ifndef PMTAP_PAPI_PRIVATE_COPY_H
#define PMTAP_PAPI_PRIVATE_COPY_H

#include <stdint.h>

/* What the copy gets in place of one of its imports. A list ends with a null name. */
struct substitute {
    const char *name;
    uintptr_t address;
};

/* `original` is from dlopen, and may be closed afterwards. The copy is never unloaded. Returns its
 * handle, or null with the cause in `problem`. */
void *pmtap_papi_load_copy(void *original, const struct substitute *substitutes,
                           const char **problem);

#endif
