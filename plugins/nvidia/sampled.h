/* A device that is sampled, and what its sensors and GPM share: describing metrics, emitting them
 * and dealing with errors. */
#ifndef PMTAP_NVIDIA_SAMPLED_H
#define PMTAP_NVIDIA_SAMPLED_H

#include "inventory.h"

#include <pmtap_plugin.h>

struct sampled {
    const pmtap_host *host;
    const struct gpu *gpu;
    pmtap_id track;
    bool is_lost;
};

struct quantity {
    const char *name, *unit;
    double scale;
    const char *help;
    uint32_t kind, type;
};

pmtap_id sampled_metric(const struct sampled *device, const struct quantity *quantity);
void sampled_lacks(const struct sampled *device, const struct quantity *quantity, int status,
                   const char *reason);
void sampled_emit(const struct sampled *device, uint64_t time_ns, const pmtap_value *values,
                  uint32_t count);

/* Whether the device is lost, by this result of NVML or an earlier one. The first time, it warns.
 */
bool sampled_is_lost(struct sampled *device, nvml_status result);

/* Warns, once, that a reading failed which has worked before. */
void sampled_warn_of_gap(const struct sampled *device, const char *what, nvml_status error);

#endif
