/* Gives a metric of a device that several processes sample one counter track. The first process
 * fills it, and each later one adds only the times that those before it do not cover. */
#ifndef PMTAP_EXPORT_TRACE_SHARED_H
#define PMTAP_EXPORT_TRACE_SHARED_H

#include "reader/timeline_axis.h"

struct shared_counter {
    uint64_t track; /* 0 until it is described */
    struct interval *covered;
    size_t count;
};

/* Those of one run, in one pass over its processes. A zeroed one is empty. */
struct shared_counters {
    struct names keys;
    struct shared_counter **items;
    size_t count;
};

/* Null unless the device has a uuid, and the metric is of the whole device. */
struct shared_counter *shared_counter_of(struct shared_counters *all, struct text host,
                                         const struct profile_object *device,
                                         const struct profile_metric *metric);

/* Both ends of a stretch count. */
bool shared_counter_covers(const struct shared_counter *counter, uint64_t time);
void shared_counter_cover(struct shared_counter *counter, struct interval stretch);

/* Leaves it empty. */
void shared_counters_free(struct shared_counters *all);

#endif
