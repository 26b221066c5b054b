/* Reads a device's sensors: from gpu_metrics where that has them, and else from the text files. */
#ifndef PMTAP_AMD_SENSORS_H
#define PMTAP_AMD_SENSORS_H

#include "gpu_metrics.h"
#include "inventory.h"
#include "quantity.h"

enum sensor {
    ENERGY,
    POWER,
    UTILIZATION,
    MEMORY_UTILIZATION,
    MEMORY_USED,
    TEMPERATURE,
    MEMORY_TEMPERATURE,
    SHADER_CLOCK,
    MEMORY_CLOCK,
    THROTTLED_POWER,
    THROTTLED_THERMAL,
    THROTTLED_HARDWARE,
    XGMI_READ,
    XGMI_WRITTEN,
    SENSOR_COUNT
};

extern const struct quantity sensor_quantities[SENSOR_COUNT];

enum outcome {
    MEASURED,
    NOT_ITS_OWN, /* a partition leaves this sensor to its card */
    NOT_OFFERED,
    READS_ZERO,
    SECOND_DIE,
    UNKNOWN_UNIT,
    UNKNOWN_REVISION,
    MALFORMED,
    /* These may pass. */
    ASLEEP,
    TOO_SOON,
    REFUSED
};

struct reading {
    enum outcome outcome;
    int error; /* if it is REFUSED */
    pmtap_word word;
};

/* One look at a card, which serves its partitions too. */
struct snapshot {
    bool is_asleep;
    int error; /* of the table */
    struct gpu_metrics table;
};

/* What a card's readings keep from one to the next. */
struct sensors {
    struct directory hwmon;
    unsigned die_thermometer, memory_thermometer; /* in hwmon; 0: none */
    unsigned xgmi_links[2];
    bool has_cycles;
    uint64_t cycles[FIELD_COUNT];
};

/* Finds the files of a card, and reads none that would wake it. */
void sensors_find(struct sensors *sensors, const struct gpu *card);

void snapshot_take(struct snapshot *snapshot, const struct gpu *card);
struct reading sensors_read(struct sensors *sensors, const struct gpu *gpu,
                            const struct snapshot *snapshot, enum sensor sensor);

/* Starts the span over which the next readings give the share of throttling. */
void sensors_mark(struct sensors *sensors, const struct snapshot *snapshot);

/* Why there is no value. */
int reading_status(struct reading reading);
const char *reading_reason(struct reading reading);

static inline bool reading_may_pass(struct reading reading)
{
    return reading.outcome >= ASLEEP;
}

#endif
