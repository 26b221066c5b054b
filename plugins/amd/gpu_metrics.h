/* Decodes amdgpu's binary table, gpu_metrics, in revisions 1.3 to 1.9. */
#ifndef PMTAP_AMD_GPU_METRICS_H
#define PMTAP_AMD_GPU_METRICS_H

#include "sysfs.h"

enum field_name {
    FIELD_HOTSPOT_CELSIUS,
    FIELD_MEMORY_CELSIUS,
    FIELD_WATTS,
    FIELD_SHADER_PERCENT,
    FIELD_MEMORY_PERCENT,
    FIELD_ENERGY, /* in steps of 2^-16 J */
    FIELD_SHADER_MHZ,
    FIELD_MEMORY_MHZ,
    FIELD_XGMI_READ_KB,
    FIELD_XGMI_WRITTEN_KB,
    FIELD_THROTTLERS, /* a bit for each cause that applies now */
    FIELD_CYCLES,     /* of the firmware's control loop; the next five count those it throttled */
    FIELD_PROCHOT_CYCLES,
    FIELD_POWER_CYCLES,
    FIELD_SOCKET_HEAT_CYCLES,
    FIELD_REGULATOR_HEAT_CYCLES,
    FIELD_MEMORY_HEAT_CYCLES,
    FIELD_DIE_PERCENT, /* the load of each compute die */
    FIELD_COUNT
};

/* `count` numbers of `width` bytes each; none if the table lacks the field. */
struct field {
    uint16_t offset, width, count;
};

struct gpu_metrics {
    unsigned format, revision;
    unsigned partition_stride; /* 0: one list has the dies of all partitions */
    struct field fields[FIELD_COUNT];
    unsigned char bytes[SYSFS_FILE_BYTES];
};

/* Of the numbers in a field that the firmware has filled in. */
struct field_sum {
    uint64_t value;
    unsigned count;
};

/* Returns 0, the errno value of the read, ENOTSUP for an unknown revision, or EBADMSG for a table
 * that does not fit its revision. After an error it has no fields. */
int gpu_metrics_read(struct gpu_metrics *table, const struct directory *device);

uint64_t field_all_ones(struct field field);
struct field_sum gpu_metrics_sum(const struct gpu_metrics *table, enum field_name name);
struct field_sum gpu_metrics_partition_load(const struct gpu_metrics *table, unsigned partition,
                                            unsigned dies);

#endif
