/* What every annotation hook has. Nothing in this directory changes errno. */
#ifndef PMTAP_ANNOTATIONS_HOOK_H
#define PMTAP_ANNOTATIONS_HOOK_H

#include <pmtap.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define QUOTED_(number) #number
#define QUOTED(number) QUOTED_(number)

/* As given to --hook. Each hook defines it. */
extern const char hook_name[];

extern bool hook_is_barred;

/* Then nothing may be begun, named or marked. */
static inline bool hook_is_off(void)
{
    return hook_is_barred || __atomic_load_n(&pmtap_is_off, __ATOMIC_RELAXED);
}

/* Leaves the hook's name in the recording, by which pmtap run knows that it saw something. */
void hook_note_use(void);

void hook_warn(const char *text);

#define WARN_ONCE(text)                                         \
    do {                                                        \
        static atomic_bool has_warned;                          \
        if (!has_warned && !atomic_exchange(&has_warned, true)) \
            hook_warn(text);                                    \
    } while (0)

typedef void (*hook_function)(void);

/* NVTX and mstx hand their tool a table of pointers to the places of its handlers. Slots that are
 * left alone do nothing. */
void hook_fill_table(hook_function **table, unsigned size, const hook_function *handlers,
                     size_t count);

#endif
