/* What the device backends sample: describing it, emitting it, and saying why it is missing. */
#ifndef PMTAP_COMMON_QUANTITY_H
#define PMTAP_COMMON_QUANTITY_H

#include <pmtap_plugin.h>
#include <stdbool.h>

struct quantity {
    const char *name, *unit;
    double scale;
    const char *help;
    uint32_t kind, type;
};

/* A device whose quantities are sampled. */
struct source {
    const pmtap_host *host;
    const char *name;
    pmtap_id track;
};

pmtap_id quantity_describe(const struct source *device, const struct quantity *quantity);
void quantity_lacks(const struct source *device, const struct quantity *quantity, int status,
                    const char *reason);
void quantity_emit(const struct source *device, uint64_t time_ns, const pmtap_value *values,
                   uint32_t count);

/* Warns, once, that a reading failed which has worked before. */
void quantity_warn_of_gap(const struct source *device, const char *what, const char *why);

/* A running total that moves in steps, such as energy. It starts zeroed. */
struct stepped_total {
    bool has_begun, has_moved;
    pmtap_id metric;
    uint64_t first_ns, first_value;
};

/* Emits nothing before the total's first step: those samples would add up to a false zero. */
void stepped_total_take(struct stepped_total *total, const struct source *device,
                        const struct quantity *quantity, uint64_t value);

/* Describes it as absent if it was read and never moved. */
void stepped_total_end(const struct stepped_total *total, const struct source *device,
                       const struct quantity *quantity);

#endif
