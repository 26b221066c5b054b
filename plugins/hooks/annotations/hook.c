#include "hook.h"

#include <errno.h>
#include <pmtap_hook.h>
#include <stdio.h>

void hook_note_use(void)
{
    static atomic_bool is_noted;
    if (!atomic_load_explicit(&is_noted, memory_order_relaxed) && !atomic_exchange(&is_noted, true))
        pmtap_region(hook_name);
}

void hook_warn(const char *text)
{
    char line[256];
    int saved_errno = errno;
    snprintf(line, sizeof line, "hook %s: %s", hook_name, text);
    hook_note_use();
    if (pmtap_hook_ticks()) /* which starts the recording, if this is the first event */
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
