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
    unsigned changes; /* of what to expect, up to the last reading */
    uint64_t rest_until_ns;
    uint64_t zeros, first_zero_ns, last_zero_ns; /* held back, because they may be false */
};

/* aclprof is known to make the loads of the cores read 0. Whether msPTI does is not documented. */
enum loads { LOADS_TRUE, LOADS_CHANGING, LOADS_DOUBTFUL, LOADS_FALSE };

/* From any thread: before a profiler starts, and after it has stopped. */
void probes_expect(enum loads loads);

void probe_begin(struct probe *probe, const struct sensor *sensor, const struct source *device,
                 const struct npu *npu);

/* Unless it is resting. False if the device has gone. */
bool probe_sample(struct probe *probe);

/* Describes what never gave a value as absent. */
void probe_end(const struct probe *probe);

#endif
