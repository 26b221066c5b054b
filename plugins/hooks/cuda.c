/* Starts recording in a CUDA program that does not link pmtap. The driver loads the library that
 * CUDA_INJECTION64_PATH names while it initialises, so this must not call CUDA. */
#include <link.h>
#include <pmtap.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Every copy of the core carries a note of this name. */
static bool has_note(const struct dl_phdr_info *object)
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

static int is_programs_own_copy(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return (!*object->dlpi_name || strstr(object->dlpi_name, "/libpmtap.so")) && has_note(object);
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* A program that links pmtap starts it when it chooses, perhaps with a config file of its own. */
int InitializeInjection(void)
{
    if ((secure_getenv("PMTAP_OUTPUT") || secure_getenv("PMTAP_CONFIG")) &&
        !dl_iterate_phdr(is_programs_own_copy, NULL))
        pmtap_init(NULL);
    return 1;
}
