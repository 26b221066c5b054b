#include "check/heap.h"

#include "check/code.h"
#include "clock.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

enum { FRAME_LIMIT = 32, SITE_SIZE = 200 };

static PMTAP_THREAD_LOCAL enum callback watched;
static PMTAP_THREAD_LOCAL volatile bool has_seen_call;
static PMTAP_THREAD_LOCAL uint64_t cost_ns;

uint64_t heap_cost_ns(void)
{
    return cost_ns;
}

void heap_watch(enum callback callback)
{
    bool is_hot = callback == IN_POLL || (callback >= IN_FORKED && callback <= IN_BYTES_READ);
    watched = is_hot ? callback : IN_NOTHING;
}

/* The innermost frame outside the runtime decides. There is none if the callback ends in a jump
 * to the allocator. `through` is the frame that it called. */
static void judge(enum callback callback)
{
    void *frames[FRAME_LIMIT];
    int count = backtrace(frames, FRAME_LIMIT);
    struct place caller = {.file = ""}, through = caller;
    for (int i = 0; i < count && caller.owner == OWNER_RUNTIME; i++) {
        through = caller;
        caller = code_place((char *)frames[i] - 1);
    }
    if (caller.owner == OWNER_LIBRARY) {
        breach(NOTE, "heap", callback, "%s uses the heap on its own behalf", caller.file);
        return;
    }
    char site[SITE_SIZE] = "";
    if (caller.owner == OWNER_PLUGIN)
        snprintf(site, sizeof site, "%s%s at %s+%#zx", through.function ? " through " : "",
                 through.function ? through.function : "", caller.file, (size_t)caller.offset);
    breach(FAULT, "heap", callback, "it uses the heap%s; %s", site,
           strstr(site, "tls_get_addr") || strncmp(through.file, "ld-", 3) == 0
               ? "a thread-local variable allocates at its first use, so keep it in thread_bytes"
               : "take memory in open, with host->reserve or thread_bytes");
}

/* A sanitizer calls this on threads that it has not set up yet. */
__attribute__((no_sanitize("thread"))) static void notice(void)
{
    enum callback callback = watched;
    has_seen_call = true;
    if (!callback)
        return;
    int saved_errno = errno;
    watched = IN_NOTHING;
    uint64_t began_ns = pmtap_now_ns();
    judge(callback);
    cost_ns += pmtap_now_ns() - began_ns;
    watched = callback;
    errno = saved_errno;
}

#ifdef PMTAP_SANITIZED

/* The sanitizer owns the allocator, and tells of its use. UBSan alone has no such function. */
__attribute__((weak)) int
__sanitizer_install_malloc_and_free_hooks(void (*taken)(const volatile void *, size_t),
                                          void (*freed)(const volatile void *));

__attribute__((no_sanitize("thread"))) static void on_taken(const volatile void *block, size_t size)
{
    (void)block, (void)size;
    notice();
}

__attribute__((no_sanitize("thread"))) static void on_freed(const volatile void *block)
{
    if (block)
        notice();
}

static void install(void)
{
    if (__sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(on_taken, on_freed);
}

#else

/* Defined in a program, these take the place of the C library's for every object in it. */
#define INTERPOSE(name, target, parameters, arguments) \
    void *__libc_##target parameters;                  \
    void *name parameters                              \
    {                                                  \
        notice();                                      \
        return __libc_##target arguments;              \
    }

INTERPOSE(malloc, malloc, (size_t size), (size))
INTERPOSE(calloc, calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, realloc, (void *block, size_t size), (block, size))
INTERPOSE(memalign, memalign, (size_t alignment, size_t size), (alignment, size))
INTERPOSE(valloc, valloc, (size_t size), (size))

void __libc_free(void *block);

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *taken = memalign(alignment, size);
    if (taken)
        *block = taken;
    return taken ? 0 : ENOMEM;
}

void free(void *block)
{
    if (block)
        notice();
    __libc_free(block);
}

static void install(void)
{
}

#endif

void heap_confirm(const char *where)
{
    char byte;
    has_seen_call = false;
    FILE *allocated = fmemopen(&byte, sizeof byte, "r");
    if (allocated)
        fclose(allocated);
    if (!has_seen_call)
        remark(UNCHECKED, "heap use%s: this build of pmtap cannot watch the allocator", where);
}

void heap_prepare(void)
{
    void *frame;
    backtrace(&frame, 1); /* its first call loads the unwinder */
    install();
    heap_confirm("");
}
