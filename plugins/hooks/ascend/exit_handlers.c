/* Keeps msPTI's exit handlers from running in a forked child. They join threads that only the
 * parent has, so a child that calls exit would hang in a library that pmtap brought in. The C
 * library cannot drop a handler, so they are wrapped as they are registered. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A sanitizer registers a handler of its own before it is ready for instrumented code. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNINSTRUMENTED __attribute__((no_sanitize_address, no_sanitize_thread))
#endif

/* Behind atexit and C++'s static destructors. `library` is an address in the caller's. */
typedef int registrar(void (*run)(void *), void *argument, void *library);
__attribute__((visibility("default"))) registrar __cxa_atexit;

struct handler {
    void (*run)(void *);
    void *argument;
    pid_t owner;
};

static void run_in_owner(void *wrapped)
{
    const struct handler handler = *(struct handler *)wrapped;
    free(wrapped);
    if (handler.owner == getpid())
        handler.run(handler.argument);
}

static int is_mspti_at(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    if (!strstr(object->dlpi_name, "libmspti.so"))
        return false;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD &&
            (ElfW(Addr))address - object->dlpi_addr - part->p_vaddr < part->p_memsz)
            return true;
    }
    return false;
}

/* Null for another library's handler. A framework registers thousands in a row. */
static struct handler *wrap(void (*run)(void *), void *argument, void *library)
{
    static void *_Atomic last_other;
    if (library == last_other)
        return NULL;
    const int saved_errno = errno;
    struct handler *handler = NULL;
    if (!dl_iterate_phdr(is_mspti_at, library))
        last_other = library;
    else if ((handler = malloc(sizeof *handler)))
        *handler = (struct handler){run, argument, getpid()};
    errno = saved_errno;
    return handler;
}

UNINSTRUMENTED int __cxa_atexit(void (*run)(void *), void *argument, void *library)
{
    static void *_Atomic found;
    registrar *next;
    if (!found)
        found = dlsym(RTLD_NEXT, "__cxa_atexit");
    *(void **)&next = found;
    struct handler *handler = library ? wrap(run, argument, library) : NULL;
    return handler ? next(run_in_owner, handler, library) : next(run, argument, library);
}
