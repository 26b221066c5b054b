/* Turns CUPTI's activity buffers into the recording's activities. */
#ifndef PMTAP_NVIDIA_RECORDS_H
#define PMTAP_NVIDIA_RECORDS_H

#include <pmtap_plugin.h>

/* CUPTI 13 holds one buffer for each thread that launches, so they are many and small. */
enum { BUFFER_BYTES = 256 << 10 };

struct record_counts {
    uint64_t kernels;       /* timed or not, outside warm-up */
    uint64_t graph_kernels; /* those of them that a graph launched */
    uint64_t orphans;       /* activities whose launch was not seen, or is forgotten */
};

void records_open(const pmtap_host *host);

/* On any thread. */
void records_walk(uint8_t *buffer, size_t length);
struct record_counts records_counts(void);

#endif
