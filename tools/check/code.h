/* Whose code an address is in. A plugin answers for its own, and not for a vendor's library. */
#ifndef PMTAP_CHECK_CODE_H
#define PMTAP_CHECK_CODE_H

#include "check/ledger.h"

enum owner {
    OWNER_RUNTIME, /* this program, and the C, C++ and sanitizer libraries */
    OWNER_PLUGIN,
    OWNER_LIBRARY
};

struct place {
    enum owner owner;
    const char *file, *function; /* the function may be null */
    uintptr_t offset;
};

/* Call on both sides of loading the plugin. */
void code_before_plugin(void);
void code_adopt_plugin(const void *address_in_it);

struct place code_place(const void *address);

/* For a breach whose author cannot be told: a fault, unless the plugin has loaded a library. */
enum level code_blame(void);

#endif
