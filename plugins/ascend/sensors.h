/* What DCMI can tell of an NPU, and the calls that get it. */
#ifndef PMTAP_ASCEND_SENSORS_H
#define PMTAP_ASCEND_SENSORS_H

#include "inventory.h"
#include "quantity.h"

enum { SENSOR_COUNT = 10, LEVELS_PER_SENSOR = 2 };

/* Ours: a rate needs a second reading. */
enum { DCMI_E_TOO_SOON = DCMI_E_NONSENSE + 1 };

struct reading {
    uint64_t now_ns;
    int64_t levels[LEVELS_PER_SENSOR];
    uint64_t totals[LEVELS_PER_SENSOR], totals_ns; /* kept from one reading to the next */
};

/* Returns DCMI's error, with which the levels mean nothing. */
typedef int sensor_reader(const struct npu *npu, struct reading *reading);

/* When a sensor reads 0 whatever the device does. */
enum blindness { NEVER_BLIND, BLIND_WHILE_PROFILED, BLIND_IF_VIRTUAL };

struct sensor {
    sensor_reader *read, *fallback;
    struct quantity levels[LEVELS_PER_SENSOR];
    enum blindness blindness;
    bool is_of_card;
};

extern const struct sensor sensors[SENSOR_COUNT];

#endif
