/* Divides a device's energy among the processes that sampled it, so that it is charged once. */
#ifndef PMTAP_ANALYSIS_ENERGY_SHARING_H
#define PMTAP_ANALYSIS_ENERGY_SHARING_H

#include "analysis/devices/devices.h"
#include "reader/catalog.h"

/* Zeroed, but for the run. Its profiles are read when a device is first asked about, also those
 * that a selection has left out. */
struct sharing {
    const struct run *run;
    bool is_loaded;
    struct names devices; /* host and uuid */
    struct pool *pools;   /* one for each of them */
    size_t pool_count;
};

/* A process's part of a device's energy: in all, and from 0 to 1 in each stretch of time. */
struct portion {
    long double joules;
    bool is_shared;
    struct portion_piece {
        struct stretch stretch;
        double part;
    } * pieces; /* in order; the caller frees them */
    size_t count;
};

/* The device must have energy. `devices` are all those of its process. */
struct portion sharing_portion(struct sharing *sharing, struct text host,
                               const struct device_list *devices, const struct device *device,
                               const struct names *names);
void sharing_free(struct sharing *sharing);

#endif
