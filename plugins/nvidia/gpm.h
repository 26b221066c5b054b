/* GPU performance monitoring: the load of each unit between two samples, on Hopper and later. */
#ifndef PMTAP_NVIDIA_GPM_H
#define PMTAP_NVIDIA_GPM_H

#include "sampled.h"

enum { GPM_METRIC_COUNT = 10 };

struct gpm {
    nvml_status error; /* why the device has no GPM */
    nvml_gpm_sample earlier, later;
    uint64_t earlier_ns; /* 0: not sampling */
    bool is_described;
    pmtap_id metrics[GPM_METRIC_COUNT]; /* 0 for one that the device lacks */
};

/* Takes from the heap all that sampling needs. A failure is left in `error`. */
void gpm_prepare(struct gpm *gpm, const struct gpu *gpu);
void gpm_release(struct gpm *gpm);

void gpm_begin(struct gpm *gpm, struct sampled *device);

/* Does nothing if the last sample is too recent. One thread at a time. */
void gpm_sample(struct gpm *gpm, struct sampled *device);
void gpm_end(const struct gpm *gpm, const struct sampled *device);

/* Whether a sample can be taken. */
nvml_status gpm_try(const struct gpu *gpu);
const char *gpm_error_text(nvml_status error);

#endif
