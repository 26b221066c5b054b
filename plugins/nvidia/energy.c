#include "energy.h"

static const struct quantity joules = {
    "energy", "J", 1e-3, "energy that the whole card has drawn", PMTAP_METRIC_CUMULATIVE,
    PMTAP_U64};

static nvml_status read_counter(struct stepped_total *energy, struct sampled *device)
{
    unsigned long long mj = 0;
    nvml_status error = NVML(DeviceGetTotalEnergyConsumption, device->gpu->handle, &mj);
    if (!error)
        stepped_total_take(energy, &device->source, &joules, mj);
    return error;
}

void energy_begin(struct stepped_total *energy, struct sampled *device)
{
    if (gpu_is_instance(device->gpu))
        return;
    nvml_status error = read_counter(energy, device);
    if (error && !sampled_is_lost(device, error))
        quantity_lacks(&device->source, &joules, nvml_to_pmtap(error), nvml_error_text(error));
}

void energy_sample(struct stepped_total *energy, struct sampled *device)
{
    if (!energy->has_begun || device->is_lost)
        return;
    nvml_status error = read_counter(energy, device);
    if (error && !sampled_is_lost(device, error))
        quantity_warn_of_gap(&device->source, joules.name, nvml_error_text(error));
}

void energy_end(const struct stepped_total *energy, const struct sampled *device)
{
    if (!device->is_lost)
        stepped_total_end(energy, &device->source, &joules);
}
