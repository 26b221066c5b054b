#include "library.h"

#include "symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STEM "librocprofiler-sdk.so"
#define USE_ROCM_7 "use ROCm 7"

struct sdk sdk;

/* Global, since that is where the runtimes look for it. */
static void *open_in(const char *prefix, const char *name)
{
    char path[PATH_MAX];
    if (!prefix || !*prefix || snprintf(path, sizeof path, "%s/lib/%s", prefix, name) >= PATH_MAX)
        return NULL;
    return dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

/* The name without a number finds other versions, so that they can be refused as such. */
static void *find(const char *path, struct problem *problem)
{
    static const char *const names[] = {STEM ".1", STEM};
    void *library = dlopen(names[0], RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = dlopen(*path ? path : names[0], RTLD_LAZY | RTLD_GLOBAL);
    if (library)
        return library;
    problem_set(problem, PMTAP_E_ABSENT,
                "install ROCm 7 with rocprofiler-sdk, and set ROCM_PATH or amd.rocprofiler", "%s",
                dlerror());
    for (size_t i = 0; !*path && !library && i < sizeof names / sizeof *names; i++) {
        library = dlopen(names[i], RTLD_LAZY | RTLD_GLOBAL);
        library = library ? library : open_in(secure_getenv("ROCM_PATH"), names[i]);
        library = library ? library : open_in("/opt/rocm", names[i]);
    }
    return library;
}

static bool bind(void *library, const struct symbol *symbols, struct problem *problem)
{
    const char *missing = symbols_bind(library, symbols);
    return !missing ||
           problem_set(problem, PMTAP_E_UNSUPPORTED, USE_ROCM_7,
                       "the library that was found for rocprofiler-sdk lacks %s", missing);
}

bool library_accepts(uint32_t major, uint32_t minor, struct problem *problem)
{
    return major == SDK_MAJOR ||
           problem_set(problem, PMTAP_E_UNSUPPORTED, USE_ROCM_7,
                       "rocprofiler-sdk is of version %u.%u, and pmtap knows only version %d",
                       major, minor, SDK_MAJOR);
}

static bool bind_all(void *library, struct problem *problem)
{
#define SYMBOL(name, ...) {"rocprofiler_" #name, &sdk.name},
    static const struct symbol version[] = {SYMBOL(get_version, ){0}},
                               functions[] = {SDK_FUNCTIONS(SYMBOL) SYMBOL(get_status_string, ){0}};
#undef SYMBOL
    uint32_t major = 0, patch;
    if (!bind(library, version, problem))
        return false;
    sdk.get_version(&major, &sdk.minor, &patch);
    if (!library_accepts(major, sdk.minor, problem) || !bind(library, functions, problem))
        return false;
    Dl_info file;
    sdk.path = dladdr(*(void **)&sdk.get_version, &file) ? file.dli_fname : STEM;
    return true;
}

bool library_load(const char *path, struct problem *problem)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *library = find(path, problem);
    if (!library)
        return false;
    pthread_mutex_lock(&lock);
    bool is_bound = sdk.path || bind_all(library, problem);
    pthread_mutex_unlock(&lock);
    return is_bound;
}

bool library_reaches_driver(const pmtap_host *host, struct problem *problem)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kfd", host->option(host, "dev"));
    if (access(path, R_OK | W_OK) == 0)
        return true;
    if (errno == EACCES || errno == EPERM)
        return problem_set(problem, PMTAP_E_DENIED, "join its group, usually render or video",
                           "this user may not open %.400s", path);
    return problem_set(problem, PMTAP_E_ABSENT,
                       "load the amdgpu driver, or give the container /dev/kfd and /dev/dri",
                       "there is no %.400s", path);
}

bool library_load_for_devices(const pmtap_host *host, struct problem *problem)
{
    return library_reaches_driver(host, problem) &&
           library_load(host->option(host, "rocprofiler"), problem);
}

bool sdk_succeeds(int status, const char *function, struct problem *problem)
{
    switch (status) {
    case SDK_SUCCESS:
        return true;
    case SDK_CONFIGURATION_LOCKED:
        return problem_set(problem, PMTAP_E_BUSY, "start the program with `pmtap run`",
                           "rocprofiler-sdk had already started, for HIP or for another tool");
    case SDK_CONTEXT_CONFLICT:
        return problem_set(problem, PMTAP_E_BUSY, "run one profiler at a time",
                           "another tool in this process is counting");
    case SDK_PERMISSION_DENIED:
        return problem_set(problem, PMTAP_E_DENIED, "run with CAP_PERFMON",
                           "the driver denied access to the counters");
    case SDK_EXCEEDS_HW_LIMIT:
        return problem_set(problem, PMTAP_E_FULL, "ask for fewer counters of one block",
                           "a pass has more counters than this chip can take");
    default: {
        const char *text = sdk.get_status_string(status);
        return problem_set(problem, PMTAP_E_FAILED, NULL, "rocprofiler_%s failed with %d: %.300s",
                           function, status, text ? text : "an unknown error");
    }
    }
}
