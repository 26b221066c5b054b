/* One sensor of one device over time: when to ask it, and which answers to believe. */
#ifndef PMTAP_ASCEND_PROBE_H
#define PMTAP_ASCEND_PROBE_H

#include "sensors.h"

struct probe {
    const struct sensor *sensor; /* null if it is not sampled */
    sensor_reader *read;         /* null after an error that is final */
    const struct source *device;
    const struct npu *npu;
    struct reading reading;
    pmtap_id metrics[LEVELS_PER_SENSOR];
    bool has_emitted, has_proved_itself, has_dropped_zeros;
    int error; /* of the last call */
    unsigned failures, rounds_to_skip;
    uint64_t rest_until_ns;
    uint64_t zeros, first_zero_ns, last_zero_ns; /* held back, because they may be false */
};

enum profiler { PROFILER_NONE, PROFILER_MSPTI, PROFILER_ACLPROF };

/* From any thread: before a profiler starts, and after it has stopped. */
void probes_note_profiler(enum profiler profiler);

void probe_begin(struct probe *probe, const struct sensor *sensor, const struct source *device,
                 const struct npu *npu);

/* Unless it is resting. False if the device has gone. */
bool probe_sample(struct probe *probe);

/* Describes what never gave a value as absent. */
void probe_end(const struct probe *probe);

#endif
