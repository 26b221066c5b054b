/* Preloaded, lets PAPI count the kernel's generic events on a CPU that is newer than libpfm4. PAPI
 * insists on a PMU of the core, so the kernel's passes for one if there is no other. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdbool.h>

typedef pfm_err_t get_info(pfm_pmu_t pmu, pfm_pmu_info_t *info);

static bool knows_cpu(get_info *real)
{
    for (int pmu = 0; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (real(pmu, &info) == PFM_SUCCESS && info.is_present && info.type == PFM_PMU_TYPE_CORE)
            return true;
    }
    return false;
}

__attribute__((visibility("default"))) pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu,
                                                                  pfm_pmu_info_t *output)
{
    static get_info *real;
    if (!real)
        *(void **)&real = dlsym(dlopen("libpfm.so.4", RTLD_NOW), "pfm_get_pmu_info");
    pfm_err_t result = real(pmu, output);
    if (result == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT && !knows_cpu(real)) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 6;
    }
    return result;
}
