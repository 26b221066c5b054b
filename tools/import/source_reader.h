/* What the first reading of a source learns, for the second. */
#ifndef PMTAP_IMPORT_SOURCE_READER_H
#define PMTAP_IMPORT_SOURCE_READER_H

#include "group.h"
#include "import/pass.h"
#include "import/rocprof_system.h"

struct source_pass {
    struct pass pass;
    char *label;
    bool is_joined; /* Omniperf made it of several runs */
    bool has_two_starts;
    uint64_t count, timed_count;
    struct map calls; /* by kernel_key */

    /* The metrics that are emitted, or 0. */
    pmtap_id *metrics, duration_metric;
};

struct source_reader {
    const struct source_options *options;
    struct names kernel_names;

    /* The first gives the kernels and their times, and the others add counters. None is empty. */
    struct source_pass *passes;
    size_t pass_count;
    struct lines warnings;

    struct gpu_facts *facts; /* for each device */
    pmtap_id constant_metrics[GPU_CONSTANT_COUNT];
    struct group **groups;
    size_t group_count;
};

static inline uint64_t kernel_key(const struct dispatch *dispatch)
{
    return map_pair(dispatch->device, dispatch->name);
}

/* Whether a dispatch of the first pass is emitted. */
bool source_takes(const struct source_reader *reader, const struct dispatch *dispatch);

/* The index of the device, or device_count. */
size_t source_device_index(const struct import_source *source, uint32_t number);

/* Returns an error or null. */
char *source_load_groups(struct import_source *source);

/* Describes the counters and formulas, and fills in the ids of the metrics. */
void source_describe_metrics(struct import_source *source, const pmtap_host *host);

#endif
