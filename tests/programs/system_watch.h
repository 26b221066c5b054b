/* Linked into a static program with --wrap for each function below, this names on stderr every
 * call of one from pmtap_init_ex on. In a static link that includes libc's own allocations.
 * It is no .c file because it is no program. */
#include <pmtap.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_watching;

#define WATCH(name, type, parameters, arguments)                    \
    type __real_##name parameters;                                  \
    type __wrap_##name parameters                                   \
    {                                                               \
        if (is_watching && write(2, #name "\n", sizeof #name) <= 0) \
            abort();                                                \
        return __real_##name arguments;                             \
    }

WATCH(malloc, void *, (size_t a), (a))
WATCH(calloc, void *, (size_t a, size_t b), (a, b))
WATCH(realloc, void *, (void *a, size_t b), (a, b))
WATCH(memalign, void *, (size_t a, size_t b), (a, b))
WATCH(aligned_alloc, void *, (size_t a, size_t b), (a, b))
WATCH(posix_memalign, int, (void **a, size_t b, size_t c), (a, b, c))
WATCH(sbrk, void *, (intptr_t a), (a))
WATCH(mmap, void *, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f))
WATCH(pthread_create, int, (pthread_t * a, const void *b, void *(*c)(void *), void *d),
      (a, b, c, d))

int __real_pmtap_init_ex(const pmtap_setup *setup);

/* WATCH_SETUP can take a part out of the program's setup. */
int __wrap_pmtap_init_ex(const pmtap_setup *given)
{
    const char *change = getenv("WATCH_SETUP");
    pmtap_setup setup = *given;
    if (change && strcmp(change, "no-memory") == 0)
        setup.memory = NULL;
    if (change && strcmp(change, "no-sink") == 0)
        setup.write = NULL;
    is_watching = true;
    return __real_pmtap_init_ex(&setup);
}
