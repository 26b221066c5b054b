/* A device that is sampled, and how its sensors and GPM deal with NVML's errors. */
#ifndef PMTAP_NVIDIA_SAMPLED_H
#define PMTAP_NVIDIA_SAMPLED_H

#include "inventory.h"
#include "quantity.h"

struct sampled {
    struct source source;
    const struct gpu *gpu;
    bool is_lost;
};

/* Whether the device is lost, by this result of NVML or an earlier one. The first time, it warns.
 */
bool sampled_is_lost(struct sampled *device, nvml_status result);

#endif
