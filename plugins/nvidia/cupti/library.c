#include "library.h"

#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOADING (RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)
#define NO_DRIVER "run on a node with NVIDIA's driver; a container needs the driver mounted in"
#define OTHER_CUPTI "set nvidia.cupti to the libcupti of CUDA 12 or 13"

/* The versions whose records have the layout that we read: 18 to 28, then 130000 and up. */
enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13,
    FIRST_OF_12 = 18,
    LAST_OF_12 = 28,
    MAJOR_STEP = 10000
};

struct driver driver;
struct cupti cupti;

#define DRIVER_SYMBOL(name) {"cu" #name, &driver.name},
#define CUPTI_SYMBOL(name) {"cupti" #name, &cupti.name},
static const struct symbol driver_symbols[] = {DRIVER_FUNCTIONS(DRIVER_SYMBOL){0}},
                           tracing_symbols[] = {TRACING_FUNCTIONS(CUPTI_SYMBOL){0}},
                           counter_symbols[] = {COUNTER_FUNCTIONS(CUPTI_SYMBOL){0}};

static void *open_below(const char *prefix, const char *name)
{
    static const char *const parts[] = {"lib64", "extras/CUPTI/lib64", "lib", "."};
    void *library = NULL;
    for (size_t i = 0; prefix && *prefix && !library && i < sizeof parts / sizeof *parts; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s/%s", prefix, parts[i], name) < (int)sizeof path)
            library = dlopen(path, LOADING);
    }
    return library;
}

static void *open_major(int major, int flags)
{
    const char *prefixes[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                              secure_getenv("CONDA_PREFIX"), "/usr/local/cuda",
                              PMTAP_CUPTI_DIRECTORY};
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", major);
    void *library = dlopen(name, LOADING | flags);
    for (size_t i = 0; !flags && !library && i < sizeof prefixes / sizeof *prefixes; i++)
        library = open_below(prefixes[i], name);
    return library;
}

/* Two copies in one process would fight, so one that is loaded wins. Otherwise the newest that the
 * driver can serve. */
static void *open_cupti(const char *path, int driver_version, struct problem *problem)
{
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        library = open_major(major, RTLD_NOLOAD);
    if (!library && *path && !(library = dlopen(path, LOADING))) {
        problem_set(problem, PMTAP_E_ABSENT, OTHER_CUPTI, "cannot load nvidia.cupti: %s",
                    dlerror());
        return NULL;
    }
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        library = major <= driver_version / 1000 ? open_major(major, 0) : NULL;
    if (!library)
        problem_set(problem, PMTAP_E_ABSENT,
                    "set CUDA_HOME to a CUDA toolkit, or nvidia.cupti to the library's path",
                    "there is no libcupti of CUDA 12 or 13 for this driver, which is of CUDA %d.%d",
                    driver_version / 1000, driver_version % 1000 / 10);
    return library;
}

/* CUPTI asks for these by their bare names, and may not look in its own directory. */
static void open_companions(void)
{
    static const char *const names[] = {"libnvperf_host.so", "libnvperf_target.so"};
    const char *slash = strrchr(cupti.path, '/');
    for (size_t i = 0; slash && i < sizeof names / sizeof *names; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", (int)(slash - cupti.path), cupti.path, names[i]);
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
}

static bool is_known(uint32_t version)
{
    return (version >= FIRST_OF_12 && version <= LAST_OF_12) ||
           version / MAJOR_STEP == NEWEST_MAJOR;
}

/* CUPTI 13.2 overflows the stack if there is no driver, so that comes first. */
static bool load_cupti(const char *path, int driver_version, struct problem *problem)
{
    void *library = open_cupti(path, driver_version, problem);
    if (!library)
        return false;
    Dl_info place = {.dli_fname = "libcupti"};
    dladdr(dlsym(library, "cuptiGetVersion"), &place);
    cupti.path = place.dli_fname;
    const char *missing = symbols_bind(library, tracing_symbols);
    if (!cupti.GetVersion)
        return problem_set(problem, PMTAP_E_UNSUPPORTED, OTHER_CUPTI, "nvidia.cupti is not CUPTI");
    if (!CUPTI_CALL(problem, GetVersion, &cupti.version))
        return false;
    if (!is_known(cupti.version))
        return problem_set(problem, PMTAP_E_UNSUPPORTED, OTHER_CUPTI,
                           "%s is CUPTI version %u, whose records pmtap does not know", cupti.path,
                           cupti.version);
    if (missing)
        return problem_set(problem, PMTAP_E_UNSUPPORTED, OTHER_CUPTI, "%s lacks %s", cupti.path,
                           missing);
    cupti.has_counters = !symbols_bind(library, counter_symbols);
    return true;
}

bool library_load(const char *path, struct problem *problem)
{
    int version = 0;
    void *library = dlopen("libcuda.so.1", LOADING);
    if (!library)
        return problem_set(problem, PMTAP_E_ABSENT, NO_DRIVER, "there is no driver (%s)",
                           dlerror());
    const char *missing = symbols_bind(library, driver_symbols);
    if (missing)
        return problem_set(problem, PMTAP_E_UNSUPPORTED, "update the driver",
                           "the driver is too old: it lacks %s", missing);
    if (driver.DriverGetVersion(&version) != CUDA_SUCCESS)
        return problem_set(problem, PMTAP_E_ABSENT,
                           "take the toolkit's stubs directory off LD_LIBRARY_PATH",
                           "libcuda.so.1 is a stub and not the driver");
    return load_cupti(path, version, problem);
}

bool library_start_driver(int *device_count, struct problem *problem)
{
    CUresult result = driver.Init(0);
    result = result ? result : driver.DeviceGetCount(device_count);
    if (result == CUDA_ERROR_NO_DEVICE || (!result && !*device_count))
        return problem_set(problem, PMTAP_E_ABSENT,
                           "check CUDA_VISIBLE_DEVICES and the job's allocation",
                           "CUDA sees no device");
    return !result || problem_set(problem, PMTAP_E_FAILED, "check that nvidia-smi works",
                                  "the driver does not start: cuInit gives error %d", (int)result);
}

bool library_start_counters(struct problem *problem)
{
    if (!cupti.has_counters)
        return problem_set(problem, PMTAP_E_UNSUPPORTED, "set nvidia.cupti to a newer libcupti",
                           "%s is older than CUDA 12.6", cupti.path);
    open_companions();
    /* Never undone: the program may share the profiler, and a second deinitialisation crashes. */
    return CUPTI_CALL(problem, ProfilerInitialize, &PARAMETERS(Profiler_Initialize));
}
