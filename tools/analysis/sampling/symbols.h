/* Names the function at an address of a module. Each module is read once, when it is first needed,
 * and every result lasts until the command exits. For one thread only. */
#ifndef PMTAP_ANALYSIS_SYMBOLS_H
#define PMTAP_ANALYSIS_SYMBOLS_H

#include "reader/profile.h"

struct function {
    struct text name;    /* demangled; or like "libz.so.1+0x4a20"; or "(unknown)" outside modules */
    struct text module;  /* its path, or empty */
    bool is_stripped;    /* its file could be read, and has no name for it */
    const char *trouble; /* null, or as in a module_file */
};

/* Numbers modules from 1, over all profiles. */
uint32_t module_number(const struct profile_object *object);

/* Numbers functions from 1. The address is the file's own; the module may be 0. */
uint32_t function_at(uint32_t module, uint64_t address);
struct function function_of(uint32_t number);

/* A path without its directories. */
struct text module_name(struct text path);

#endif
