/* A device's power, load, memory, temperature, clocks and throttling. */
#ifndef PMTAP_NVIDIA_SENSORS_H
#define PMTAP_NVIDIA_SENSORS_H

#include "sampled.h"

enum { SENSOR_COUNT = 7, LEVELS_PER_SENSOR = 3 };

typedef nvml_status sensor_reader(nvml_device device, int64_t levels[LEVELS_PER_SENSOR]);

struct sensors {
    sensor_reader *readers[SENSOR_COUNT]; /* null for one that the device lacks */
    pmtap_id metrics[SENSOR_COUNT][LEVELS_PER_SENSOR];
};

/* Tries each sensor, and describes its metrics as present or absent. */
void sensors_begin(struct sensors *sensors, struct sampled *device);
void sensors_sample(const struct sensors *sensors, struct sampled *device);

/* Whether the device answers at all: NVML_OK, or the error that says it is lost. */
nvml_status sensors_ping(const struct gpu *gpu);

#endif
