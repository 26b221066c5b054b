/* GPM. A metric's value is its id, plus the GPU instance's id in hundredths. */
#include "machine.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REFRESH_NS = 100000000 };

struct nvmlGpmSample_st {
    nvmlDevice_t device;
    unsigned gpu_instance;
    uint64_t time_ns;
};

static atomic_int samples;

int64_t fake_nvml_samples(void)
{
    return samples;
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *gpmSupport)
{
    OBEY_SCRIPT(device);
    gpmSupport->isSupportedDevice = device->card->model == H100;
    return gpmSupport->version == NVML_GPM_SUPPORT_VERSION ? NVML_SUCCESS
                                                           : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *gpmSample)
{
    OBEY_SCRIPT(NULL);
    *gpmSample = calloc(1, sizeof **gpmSample);
    samples++;
    return *gpmSample ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t gpmSample)
{
    OBEY_SCRIPT(NULL);
    free(gpmSample);
    samples--;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t gpmSample)
{
    OBEY_SCRIPT_AS_CARD(device);
    *gpmSample = (struct nvmlGpmSample_st){device, 0, clock_ns()};
    return device->card->model == H100 ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t device, unsigned gpuInstanceId,
                                 nvmlGpmSample_t gpmSample)
{
    OBEY_SCRIPT_AS_CARD(device);
    *gpmSample = (struct nvmlGpmSample_st){device, gpuInstanceId, clock_ns()};
    return is_split(device->card) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

/* Samples that are too close, or swapped, give zeros and no error. */
nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *metricsGet)
{
    const struct nvmlGpmSample_st *first = metricsGet->sample1, *second = metricsGet->sample2;
    OBEY_SCRIPT(second->device);
    if (metricsGet->version != NVML_GPM_METRICS_GET_VERSION)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (first->device != second->device || first->gpu_instance != second->gpu_instance)
        return NVML_ERROR_INVALID_ARGUMENT;

    nvmlGpmMetric_t *metrics = metricsGet->metrics;
    size_t unused = (size_t)trait(&driver, "entries", NVML_GPM_METRIC_MAX) - metricsGet->numMetrics;
    memset(metrics + metricsGet->numMetrics, 0xff, unused * sizeof *metrics);
    for (nvmlGpmMetric_t *metric = metrics; metric < metrics + metricsGet->numMetrics; metric++) {
        char name[32];
        snprintf(name, sizeof name, "metric%u", metric->metricId);
        long error = trait(&first->device->card->traits, name, 0);
        bool is_sound = !error && second->time_ns > first->time_ns + REFRESH_NS;
        metric->nvmlReturn = error > 0 ? (nvmlReturn_t)error : NVML_SUCCESS;
        metric->value = is_sound ? metric->metricId + first->gpu_instance / 100.0 : 0;
        if (error < 0)
            metric->value = NAN;
    }
    return NVML_SUCCESS;
}
