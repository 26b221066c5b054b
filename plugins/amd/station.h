/* A device that is sampled: emits its readings, and says why any are missing. */
#ifndef PMTAP_AMD_STATION_H
#define PMTAP_AMD_STATION_H

#include "sensors.h"

struct station {
    struct source source; /* its host is null until sampling begins */
    const struct gpu *gpu;
    struct sensors sensors;
    struct stepped_total energy;
    struct channel {
        bool has_worked, is_described_absent;
        pmtap_id metric;
        struct reading last;
    } channels[SENSOR_COUNT];
};

enum extent { TOTALS_ONLY, EVERYTHING };

void station_begin(struct station *station, const pmtap_host *host, const struct gpu *gpu);
void station_sample(struct station *station, const struct snapshot *snapshot, enum extent extent);

/* Describes as absent what never gave a value, and ends the sampling. */
void station_end(struct station *station);

#endif
