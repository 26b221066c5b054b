#include "hook.h"

#include <errno.h>
#include <link.h>
#include <pmtap_hook.h>
#include <stdio.h>
#include <sys/auxv.h>

bool hook_is_barred;

/* A static program can load a hook, but with a second C library, in which starting a thread
 * crashes. */
static __attribute__((constructor)) void stay_out_of_static_program(void)
{
    int saved_errno = errno;
    const ElfW(Phdr) *parts = (const void *)getauxval(AT_PHDR);
    bool has_loader = false;
    for (size_t i = 0; parts && i < getauxval(AT_PHNUM); i++)
        has_loader |= parts[i].p_type == PT_INTERP;
    hook_is_barred = !has_loader;
    errno = saved_errno;
}

void hook_note_use(void)
{
    static atomic_bool is_noted;
    if (!atomic_load_explicit(&is_noted, memory_order_relaxed) && !hook_is_off() &&
        !atomic_exchange(&is_noted, true))
        pmtap_region(hook_name);
}

void hook_warn(const char *text)
{
    char line[256];
    int saved_errno = errno;
    snprintf(line, sizeof line, "hook %s: %s", hook_name, text);
    hook_note_use();
    /* Asking for the time starts the recording, if this is the first event. */
    if (!hook_is_off() && pmtap_hook_ticks())
        pmtap_hook_warn(line);
    errno = saved_errno;
}

void hook_fill_table(hook_function **table, unsigned size, const hook_function *handlers,
                     size_t count)
{
    for (size_t slot = 0; table && slot < size && slot < count; slot++)
        if (handlers[slot] && table[slot])
            *table[slot] = handlers[slot];
}
