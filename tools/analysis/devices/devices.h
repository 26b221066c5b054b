/* A device as one process saw it, or as all that share it did. */
#ifndef PMTAP_ANALYSIS_DEVICES_H
#define PMTAP_ANALYSIS_DEVICES_H

#include "analysis/regions/series.h"
#include "analysis/time/cover.h"

enum { LISTED_STEPS = 1024 };

/* A metric that was sampled on a device, or could not be. */
struct sensor {
    uint32_t name, source, unit;
    uint32_t metric; /* the profile's id */
    bool is_level;
    struct reading reading; /* a level's mean, or else the total */
    double minimum, maximum;
    struct stretch sampled;
    bool spans_gaps; /* between windows, as a cumulative counter does */
    uint64_t ns;     /* the part of `sampled` that its reading is of; 0: unknown */
};

/* What is neither busy nor copying is idle. */
struct split {
    uint64_t time_ns, busy_ns, copying_ns;
};

struct step_split {
    uint64_t step;
    struct split split;
};

struct step_splits {
    uint64_t count;
    struct split sum;
    struct step_split slowest;
    struct step_split *listed; /* the earliest LISTED_STEPS */
    size_t listed_count;
    struct reading standing; /* without a value */
};

struct device {
    uint32_t id;                             /* the profile's */
    uint32_t name, model, uuid, parent_uuid; /* in the run's names; 0: none */
    struct sensor *sensors;
    size_t sensor_count;
    struct sensor energy; /* in J; `metric` is that of power if `is_energy_from_power` */
    bool is_energy_from_power;
    struct device_use use;
    uint64_t last_work_ns; /* where the last activity ends */

    /* A partition of a device may have no meter of its own. Its work then draws on the whole. */
    uint32_t whole; /* the profile's id, or 0 */
    struct device_use use_of_parts;

    /* Of the time traced. `standing` has no value. */
    struct split split;
    struct split at_work; /* from its first kernel to its last; zero if unknown */
    struct reading standing;
    struct step_splits steps;
    struct reading charged; /* the joules that are the process's */
};

struct device_list {
    struct device *items;
    size_t count;
};

/* Fills in what a process's totals give, up to `use_of_parts`. */
struct device_list devices_of_process(const struct profile *profile,
                                      const struct series_table *series,
                                      struct dictionary *dictionary);
void device_free(struct device *device);
void devices_free(struct device_list *devices);

/* A device reports the absent metrics of its backend, which regions then do not. */
struct names backends_with_devices(const struct profile *profile);
bool is_metric_of_devices(const struct profile_metric *metric, const struct names *backends);

bool device_ran_work(const struct device *device);
bool device_has_load(const struct device *device); /* it, or a partition of it, ran work */
void split_add(struct split *into, struct split more);
struct split split_since(struct split now, struct split before);
uint64_t split_idle_ns(struct split split);

/* Cuts sums of overlapping times down to the whole. */
void split_clamp(struct split *split);

/* Null if there is none. */
const struct sensor *device_sensor(const struct device *device, const struct names *names,
                                   const char *name);
struct reading device_mean_power(const struct device *device, const struct names *names);

/* Returns false if none of the formula's inputs was sampled on the device. */
bool device_formula(const void *device, const struct dictionary *dictionary,
                    const struct formula *formula, struct reading *reading);

#endif
