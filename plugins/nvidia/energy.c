#include "energy.h"

static const struct quantity joules = {
    "energy", "J", 1e-3, "energy that the whole card has drawn", PMTAP_CUMULATIVE, PMTAP_U64};

void energy_begin(struct energy *energy, struct sampled *device)
{
    if (gpu_is_instance(device->gpu))
        return;
    unsigned long long mj = 0;
    nvml_status error = NVML(DeviceGetTotalEnergyConsumption, device->gpu->handle, &mj);
    *energy =
        (struct energy){.has_counter = !error, .first_ns = device->host->now_ns(), .first_mj = mj};
    if (error && !sampled_is_lost(device, error))
        sampled_lacks(device, &joules, nvml_to_pmtap(error), nvml_error_text(error));
}

static void emit(const struct energy *energy, const struct sampled *device, uint64_t time_ns,
                 uint64_t mj)
{
    sampled_emit(device, time_ns, &(pmtap_value){energy->metric, PMTAP_OK, {.u = mj}}, 1);
}

/* The counter moves in steps. Samples from before its first would add up to a false zero. */
void energy_sample(struct energy *energy, struct sampled *device)
{
    if (!energy->has_counter || device->is_lost)
        return;
    unsigned long long mj = 0;
    nvml_status error = NVML(DeviceGetTotalEnergyConsumption, device->gpu->handle, &mj);
    uint64_t now_ns = device->host->now_ns();
    if (error) {
        if (!sampled_is_lost(device, error))
            sampled_warn_of_gap(device, joules.name, error);
        return;
    }
    if (!energy->has_moved && mj != energy->first_mj) {
        energy->has_moved = true;
        energy->metric = sampled_metric(device, &joules);
        emit(energy, device, energy->first_ns, energy->first_mj);
    }
    if (energy->has_moved)
        emit(energy, device, now_ns, mj);
}

void energy_end(const struct energy *energy, const struct sampled *device)
{
    if (energy->has_counter && !energy->has_moved && !device->is_lost)
        sampled_lacks(device, &joules, PMTAP_E_ABSENT,
                      "the run ended before the card's counter took a step");
}
