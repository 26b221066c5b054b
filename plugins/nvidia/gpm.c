#include "gpm.h"

#include <math.h>

#define SHARE(name, help)                                 \
    {                                                     \
        name, "%", 1, help, PMTAP_METRIC_GAUGE, PMTAP_F64 \
    }
#define TRAFFIC(name, help)                                       \
    {                                                             \
        name, "B/s", 1 << 20, help, PMTAP_METRIC_GAUGE, PMTAP_F64 \
    }

/* The driver refreshes its counters no faster. */
enum { SHORTEST_SPAN_NS = 100000000 };

static const struct unit {
    unsigned id;
    struct quantity load;
} units[GPM_METRIC_COUNT] = {
    {NVML_GPM_SM, SHARE("sm-utilization", "share of the multiprocessors that were busy")},
    {NVML_GPM_OCCUPANCY, SHARE("sm-occupancy", "resident warps, as a share of the most that fit")},
    {NVML_GPM_TENSOR, SHARE("tensor-utilization", "share of time in which tensor cores worked")},
    {NVML_GPM_DRAM, SHARE("dram-utilization", "memory bandwidth, as a share of its peak")},
    {NVML_GPM_FP64, SHARE("fp64-utilization", "share of time in which the FP64 units worked")},
    {NVML_GPM_FP32, SHARE("fp32-utilization", "share of time in which the FP32 units worked")},
    {NVML_GPM_PCIE_SENT, TRAFFIC("pcie-sent", "traffic from the device over PCIe")},
    {NVML_GPM_PCIE_RECEIVED, TRAFFIC("pcie-received", "traffic to the device over PCIe")},
    {NVML_GPM_NVLINK_SENT, TRAFFIC("nvlink-sent", "traffic from the device over all NVLinks")},
    {NVML_GPM_NVLINK_RECEIVED,
     TRAFFIC("nvlink-received", "traffic to the device over all NVLinks")},
};

const char *gpm_error_text(nvml_status error)
{
    return error == NVML_E_NOT_SUPPORTED ? "the device has no GPM, which came with Hopper"
                                         : nvml_error_text(error);
}

void gpm_prepare(struct gpm *gpm, const struct gpu *gpu)
{
    nvml_gpm_support support = {.version = NVML_GPM_VERSION};
    nvml_status error = NVML(GpmQueryDeviceSupport, gpu->card->handle, &support);
    if (!error && !support.is_supported)
        error = NVML_E_NOT_SUPPORTED;
    error = error ? error : NVML(GpmSampleAlloc, &gpm->earlier);
    gpm->error = error ? error : NVML(GpmSampleAlloc, &gpm->later);
}

void gpm_release(struct gpm *gpm)
{
    if (gpm->earlier)
        (void)NVML(GpmSampleFree, gpm->earlier);
    if (gpm->later)
        (void)NVML(GpmSampleFree, gpm->later);
    *gpm = (struct gpm){0};
}

static nvml_status take(const struct gpu *gpu, nvml_gpm_sample sample)
{
    return gpu_is_instance(gpu)
               ? NVML(GpmMigSampleGet, gpu->card->handle, gpu->gpu_instance, sample)
               : NVML(GpmSampleGet, gpu->handle, sample);
}

nvml_status gpm_try(const struct gpu *gpu)
{
    struct gpm gpm = {0};
    gpm_prepare(&gpm, gpu);
    nvml_status error = gpm.error ? gpm.error : take(gpu, gpm.earlier);
    gpm_release(&gpm);
    return error;
}

static void lack_all(const struct sampled *device, int status, const char *reason)
{
    for (int i = 0; i < GPM_METRIC_COUNT; i++)
        quantity_lacks(&device->source, &units[i].load, status, reason);
}

static void give_up(struct gpm *gpm, struct sampled *device, nvml_status error)
{
    gpm->earlier_ns = 0;
    if (!sampled_is_lost(device, error))
        lack_all(device, nvml_to_pmtap(error), gpm_error_text(error));
}

void gpm_begin(struct gpm *gpm, struct sampled *device)
{
    nvml_status error = gpm->error ? gpm->error : take(device->gpu, gpm->earlier);
    gpm->earlier_ns = device->source.host->now_ns();
    if (error)
        give_up(gpm, device, error);
}

/* A metric that the driver passes over keeps its NaN. */
static nvml_status compare(const struct gpm *gpm, const nvml_gpm_metric **results)
{
    static nvml_gpm_request request;
    request.version = NVML_GPM_VERSION;
    request.count = GPM_METRIC_COUNT;
    request.earlier = gpm->earlier;
    request.later = gpm->later;
    for (int i = 0; i < GPM_METRIC_COUNT; i++)
        request.metrics[i] = (nvml_gpm_metric){.id = units[i].id, .value = NAN};
    *results = request.metrics;
    return NVML(GpmMetricsGet, &request);
}

/* Only a first result shows which metrics the device has. */
static void describe(struct gpm *gpm, const struct sampled *device, const nvml_gpm_metric *results)
{
    for (int i = 0; i < GPM_METRIC_COUNT; i++) {
        nvml_status error = results[i].status;
        if (error)
            quantity_lacks(&device->source, &units[i].load, nvml_to_pmtap(error),
                           nvml_error_text(error));
        else
            gpm->metrics[i] = quantity_describe(&device->source, &units[i].load);
    }
    gpm->is_described = true;
}

static void emit(const struct gpm *gpm, const struct sampled *device,
                 const nvml_gpm_metric *results)
{
    pmtap_value values[GPM_METRIC_COUNT];
    uint32_t count = 0;
    for (int i = 0; i < GPM_METRIC_COUNT; i++) {
        const nvml_gpm_metric *result = &results[i];
        if (!gpm->metrics[i])
            continue;
        if (!result->status && isfinite(result->value))
            values[count++] = (pmtap_value){gpm->metrics[i], PMTAP_OK, {.f = result->value}};
        else
            quantity_warn_of_gap(&device->source, "GPM",
                                 nvml_error_text(result->status ? result->status : NVML_E_NO_DATA));
    }
    quantity_emit(&device->source, gpm->earlier_ns, values, count);
}

void gpm_sample(struct gpm *gpm, struct sampled *device)
{
    const pmtap_host *host = device->source.host;
    if (!gpm->earlier_ns || device->is_lost || host->now_ns() - gpm->earlier_ns <= SHORTEST_SPAN_NS)
        return;
    const nvml_gpm_metric *results = NULL;
    nvml_status error = take(device->gpu, gpm->later);
    if (!error) {
        gpm->earlier_ns = host->now_ns();
        error = compare(gpm, &results);
        nvml_gpm_sample spare = gpm->earlier;
        gpm->earlier = gpm->later;
        gpm->later = spare;
    }
    if (!error) {
        if (!gpm->is_described)
            describe(gpm, device, results);
        emit(gpm, device, results);
    } else if (!gpm->is_described) {
        give_up(gpm, device, error);
    } else if (!sampled_is_lost(device, error)) {
        quantity_warn_of_gap(&device->source, "GPM", nvml_error_text(error));
    }
}

void gpm_end(const struct gpm *gpm, const struct sampled *device)
{
    if (gpm->earlier_ns && !gpm->is_described && !device->is_lost)
        lack_all(device, PMTAP_E_ABSENT, "the run ended within the 100 ms that GPM needs");
}
