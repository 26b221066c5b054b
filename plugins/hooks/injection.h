/* For a hook that a device's runtime loads into any program. */
#ifndef PMTAP_HOOKS_INJECTION_H
#define PMTAP_HOOKS_INJECTION_H

#include <link.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Every copy of the core carries a note of this name. */
static inline bool has_note(const struct dl_phdr_info *object)
{
    static const char name[] = "pmtap";
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type == PT_NOTE && memmem((const void *)(object->dlpi_addr + part->p_vaddr),
                                              part->p_memsz, name, sizeof name))
            return true;
    }
    return false;
}

static inline int is_programs_own_copy(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return (!*object->dlpi_name || strstr(object->dlpi_name, "/libpmtap.so")) && has_note(object);
}

/* A program that links pmtap starts it when it chooses, perhaps with a config file of its own. */
static inline void start_unless_linked(void)
{
    if ((secure_getenv("PMTAP_OUTPUT") || secure_getenv("PMTAP_CONFIG")) &&
        !dl_iterate_phdr(is_programs_own_copy, NULL))
        pmtap_init(NULL);
}

#endif
