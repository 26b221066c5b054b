#include "nvml_library.h"

#include "symbols.h"

#include <dlfcn.h>
#include <pmtap_plugin.h>
#include <pthread.h>

#define ASK_FOR_ACCESS                                                                    \
    "ask the scheduler or the container runtime for a GPU, and check the permissions of " \
    "/dev/nvidia*"
#define INSTALL_IT "install NVIDIA's driver; in a container, pass it in with --gpus or --nv"
#define RESET_IT "look for Xid errors in dmesg, then reset the GPU or restart the node"

struct nvml_functions nvml;
static struct problem load_problem;

static const struct known_error {
    nvml_status error;
    int status;
    const char *text, *cure;
} known_errors[] = {
    {NVML_E_NOT_SUPPORTED, PMTAP_E_UNSUPPORTED, "the device does not support it", NULL},
    {NVML_E_FUNCTION_NOT_FOUND, PMTAP_E_UNSUPPORTED, "the driver is too old", "update the driver"},
    {NVML_E_ARGUMENT_VERSION_MISMATCH, PMTAP_E_UNSUPPORTED,
     "the driver does not know this version of the request", "update pmtap or the driver"},
    {NVML_E_NO_PERMISSION, PMTAP_E_DENIED, "permission is denied", ASK_FOR_ACCESS},
    {NVML_E_OPERATING_SYSTEM, PMTAP_E_DENIED, "the operating system blocks access", ASK_FOR_ACCESS},
    {NVML_E_DRIVER_NOT_LOADED, PMTAP_E_ABSENT, "the kernel module is not loaded",
     "run on a node with a GPU, or load the module with `modprobe nvidia`"},
    {NVML_E_LIB_RM_VERSION_MISMATCH, PMTAP_E_UNSUPPORTED,
     NVML_LIBRARY " and the kernel module differ in version",
     "restart the node if the driver was updated, or take the other copy off LD_LIBRARY_PATH"},
    {NVML_E_GPU_IS_LOST, PMTAP_E_GONE, "the device is lost", RESET_IT},
    {NVML_E_RESET_REQUIRED, PMTAP_E_GONE, "the device needs a reset", RESET_IT},
    {NVML_E_NO_DATA, PMTAP_E_ABSENT, "the driver gave no value", NULL},
    {NVML_OK, PMTAP_E_FAILED, NULL, NULL}};

static const struct known_error *look_up(nvml_status error)
{
    const struct known_error *known = known_errors;
    while (known->error && known->error != error)
        known++;
    return known;
}

int nvml_to_pmtap(nvml_status error)
{
    return error ? look_up(error)->status : PMTAP_OK;
}

const char *nvml_error_text(nvml_status error)
{
    const char *text = look_up(error)->text;
    if (!text && nvml.ErrorString)
        text = nvml.ErrorString(error);
    return text ? text : "an unknown error";
}

bool nvml_is_lost(nvml_status error)
{
    return nvml_to_pmtap(error) == PMTAP_E_GONE;
}

struct problem nvml_problem(nvml_status error, const char *subject)
{
    const char *cure = look_up(error)->cure;
    struct problem problem;
    problem_set(&problem, nvml_to_pmtap(error), cure ? cure : "see whether nvidia-smi works here",
                "NVML cannot use %s: %s", subject, nvml_error_text(error));
    return problem;
}

static void load(void)
{
    void *library = dlopen(NVML_LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        problem_set(&load_problem, PMTAP_E_ABSENT, INSTALL_IT, "no NVIDIA driver was found (%s)",
                    dlerror());
        return;
    }
#define RESOLVE(name, ...) symbol_bind(library, "nvml" #name, &nvml.name);
    NVML_FUNCTIONS(RESOLVE)
    RESOLVE(ErrorString, nvml_status)
#undef RESOLVE
    if (!nvml.Init_v2 || !nvml.Shutdown)
        load_problem = nvml_problem(NVML_E_FUNCTION_NOT_FOUND, "the driver");
}

struct problem nvml_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_problem;
}
