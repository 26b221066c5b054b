/* Turns msPTI's records into activities. */
#ifndef PMTAP_ASCEND_RECORDS_H
#define PMTAP_ASCEND_RECORDS_H

#include <pmtap_plugin.h>
#include <stdbool.h>

bool records_open(const pmtap_host *host);

/* Whether what runs from now on is wanted. One thread at a time. */
void records_want(bool is_wanted);

/* One thread at a time, and the buffers in the order in which they were filled. */
void records_walk(uint8_t *buffer, size_t length);

struct record_counts {
    uint64_t kernels, orphans;
};

struct record_counts records_counts(void);

#endif
