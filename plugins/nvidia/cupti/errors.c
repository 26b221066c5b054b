/* Turns CUPTI's errors into causes and cures. */
#include "library.h"

/* The headers of CUDA 12 have no name for it. */
#define UNKNOWN_CHIP ((CUptiResult)46)

static const struct explanation {
    CUptiResult result;
    int status;
    const char *cause, *cure;
} explanations[] = {
    {CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, PMTAP_E_BUSY,
     "another profiler or debugger in this process has CUPTI",
     "run without Nsight, cuda-gdb, compute-sanitizer or the framework's own profiler"},
    {CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, PMTAP_E_DENIED,
     "the driver keeps counters for administrators (ERR_NVGPUCTRPERM)",
     "run with CAP_PERFMON or CAP_SYS_ADMIN, or have the driver loaded with "
     "NVreg_RestrictProfilingToAdminUsers=0"},
    {CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES, PMTAP_E_DENIED,
     "profiling is switched off for this virtual GPU", "have it enabled on the hypervisor"},
    {CUPTI_ERROR_HARDWARE_BUSY, PMTAP_E_BUSY, "another process is using the device's counters",
     "measure one rank for each device, and pause DCGM with `dcgmi profile --pause`"},
    {CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED, PMTAP_E_BUSY,
     "the program uses CUPTI's older counter interface", "turn off its own GPU counters"},
    {CUPTI_ERROR_NOT_INITIALIZED, PMTAP_E_UNSUPPORTED, "CUPTI cannot work with this driver",
     "check that nvidia-smi works, and set nvidia.cupti to a libcupti no newer than the driver"},
    {UNKNOWN_CHIP, PMTAP_E_UNSUPPORTED, "this CUPTI does not know the chip",
     "set nvidia.cupti to a newer libcupti"},
    {CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED, PMTAP_E_UNSUPPORTED, "it does not work under MIG", NULL},
    {CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED, PMTAP_E_UNSUPPORTED,
     "it does not work under confidential computing", NULL},
    {CUPTI_ERROR_NOT_SUPPORTED, PMTAP_E_UNSUPPORTED, "the device or its driver lacks this", NULL},
    {CUPTI_ERROR_OUT_OF_MEMORY, PMTAP_E_FULL, "CUPTI ran out of memory", NULL},
};

bool cupti_succeeds(CUptiResult result, const char *call, struct problem *problem)
{
    if (result == CUPTI_SUCCESS)
        return true;
    for (size_t i = 0; i < sizeof explanations / sizeof *explanations; i++) {
        const struct explanation *known = &explanations[i];
        if (known->result == result)
            return problem_set(problem, known->status, known->cure, "%s", known->cause);
    }
    const char *name = NULL;
    cupti.GetResultString(result, &name);
    return problem_set(problem, PMTAP_E_FAILED,
                       "check that nvidia-smi works and that the driver is no older than CUPTI",
                       "%s failed with %s (%d)", call, name ? name : "an unknown error",
                       (int)result);
}
