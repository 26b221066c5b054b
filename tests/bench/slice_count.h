/* Counts the slices of a Perfetto trace quickly. It shares no code with the export. */
#ifndef PMTAP_BENCH_SLICE_COUNT_H
#define PMTAP_BENCH_SLICE_COUNT_H

#include <stddef.h>
#include <stdint.h>

struct slice_count {
    uint64_t on_threads;
    uint64_t unpaired; /* begins and ends without a partner, on any track */
};

/* Aborts if the trace is malformed. */
struct slice_count count_slices(const uint8_t *bytes, size_t size);

#endif
