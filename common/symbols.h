/* Binds the functions of a library that dlopen gave. It leaves no error for dlerror. */
#ifndef PMTAP_COMMON_SYMBOLS_H
#define PMTAP_COMMON_SYMBOLS_H

#include <stdbool.h>

/* A list ends with a null name. */
struct symbol {
    const char *name;
    void *pointer; /* the address of a pointer to a function */
};

/* Stores null if the library lacks it. */
bool symbol_bind(void *library, const char *name, void *pointer);

/* Stops at the first that is missing, and returns its name; null if none is. */
const char *symbols_bind(void *library, const struct symbol *symbols);

#endif
