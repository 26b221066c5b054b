#include "library.h"

#include "descriptors.h"
#include "error_text.h"
#include "private_copy.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAJOR PAPI_VERSION_MAJOR(PAPI_VERSION)
#define MINOR PAPI_VERSION_MINOR(PAPI_VERSION)

/* What our copy gets from the C library ---------------------------------------------------- */

static FILE *papi_stderr;
static bool is_verbose;

static ssize_t discard(void *cookie, const char *text, size_t size)
{
    (void)cookie, (void)text;
    return (ssize_t)size;
}

/* Components print whatever PAPI's error level is. */
static void choose_stderr(void)
{
    is_verbose = getenv("PAPI_VERBOSE");
    if (!papi_stderr && !is_verbose)
        papi_stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard});
    if (!papi_stderr)
        papi_stderr = stderr;
}

/* PAPI asks for this one at each error, when another thread may be in setenv. */
static const char *own_getenv(const char *name)
{
    if (strcmp(name, "PAPI_VERBOSE") == 0)
        return is_verbose ? "1" : NULL;
    return getenv(name);
}

/* The program may be in the middle of a strtok of its own. */
static char *own_strtok(char *text, const char *separators)
{
    static char *rest;
    return strtok_r(text, separators, &rest);
}

static int skip_reset(uint32_t counter)
{
    (void)counter;
    return PAPI_OK;
}

/* libsde keeps one baseline for each counter, which PAPI_start would move under other readers. */
static void *own_dlsym(void *handle, const char *name)
{
    void *found = dlsym(handle, name);
    return found && strcmp(name, "sde_ti_reset_counter") == 0 ? (void *)skip_reset : found;
}

/* Loading ---------------------------------------------------------------------------------- */

static int fail(struct library *papi, int status, const char *what, const char *cause)
{
    snprintf(papi->reason, sizeof papi->reason, "%s: %s", what, cause);
    return papi->status = status;
}

/* PAPI accepts only a caller of its own major and minor version, which its soname has. */
static void *open_original(const char *path)
{
    char soname[32];
    snprintf(soname, sizeof soname, "libpapi.so.%d.%d", MAJOR, MINOR);
    void *original = dlopen(*path ? path : soname, RTLD_NOW | RTLD_LOCAL);
    return original || *path ? original : dlopen("libpapi.so", RTLD_NOW | RTLD_LOCAL);
}

static int find_functions(struct library *papi, void *handle)
{
#define FIND(name)                                                            \
    if (!(papi->name = (__typeof__(papi->name))dlsym(handle, "PAPI_" #name))) \
        return dlerror(), fail(papi, PMTAP_E_UNSUPPORTED, "libpapi lacks", "PAPI_" #name);
    PAPI_FUNCTIONS(FIND)
#undef FIND
    return papi->status = PMTAP_OK;
}

int pmtap_papi_load(struct library *papi, const pmtap_host *host)
{
    const struct substitute substitutes[] = {
        {"syscall", (uintptr_t)pmtap_papi_syscall},
        {"read", (uintptr_t)pmtap_papi_read},
        {"__read_chk", (uintptr_t)pmtap_papi_read},
        {"ioctl", (uintptr_t)pmtap_papi_ioctl},
        {"close", (uintptr_t)pmtap_papi_close},
        {"stderr", (uintptr_t)&papi_stderr},
        {"getenv", (uintptr_t)own_getenv},
        {"strerror", (uintptr_t)error_text},
        {"strtok", (uintptr_t)own_strtok},
        {"dlsym", (uintptr_t)own_dlsym},
        {NULL, 0},
    };
    void *original = open_original(host->option(host, "library"));
    if (!original)
        return fail(papi, PMTAP_E_ABSENT, "libpapi cannot be loaded", dlerror());
    choose_stderr();
    const char *problem;
    void *copy = pmtap_papi_load_copy(original, substitutes, &problem);
    if (!copy)
        fail(papi, PMTAP_E_FAILED, "pmtap cannot load its own copy of libpapi", problem);
    dlclose(original);
    return copy ? find_functions(papi, copy) : papi->status;
}

static unsigned long thread_id(void)
{
    return (unsigned long)syscall(SYS_gettid);
}

int pmtap_papi_initialize(struct library *papi, uint64_t wanted)
{
    for (int i = 0; i < 64 && papi->get_component_info(i); i++)
        if (!(wanted >> i & 1))
            papi->disable_component(i);
    int result = papi->library_init(PAPI_VER_CURRENT);
    if (result == PAPI_EINVAL) {
        snprintf(papi->reason, sizeof papi->reason,
                 "libpapi is not version %d.%d, for which pmtap was built", MAJOR, MINOR);
        return papi->status = PMTAP_E_UNSUPPORTED;
    }
    if (result == PAPI_VER_CURRENT)
        result = papi->thread_init(thread_id);
    if (result != PAPI_OK) {
        const char *cause = papi->strerror(result);
        return fail(papi, PMTAP_E_FAILED, "PAPI cannot start", cause ? cause : "unknown error");
    }
    /* PAPI's register reads would scale a total by its times and not show them. */
    const PAPI_component_info_t *component;
    for (int i = 0; (component = papi->get_component_info(i)); i++)
        if (strncmp(component->name, "perf_event", strlen("perf_event")) == 0)
            ((PAPI_component_info_t *)component)->fast_counter_read = 0;
    return PMTAP_OK;
}

static int is_libpapi(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strncmp(basename(object->dlpi_name), "libpapi.so", strlen("libpapi.so")) == 0;
}

bool pmtap_papi_is_in_program(void)
{
    return dl_iterate_phdr(is_libpapi, NULL);
}
