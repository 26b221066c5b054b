/* Finds the descriptors that a plugin has left open, in the calling thread's table. */
#ifndef PMTAP_CHECK_DESCRIPTORS_H
#define PMTAP_CHECK_DESCRIPTORS_H

#include "check/ledger.h"

enum { DESCRIPTOR_LIMIT = 1024 };

struct descriptors {
    uint32_t count;
    int numbers[DESCRIPTOR_LIMIT];
};

void descriptors_list(struct descriptors *list);

/* Each holds the descriptors that have appeared since `before` against the callback. */
void descriptors_expect_closed(const struct descriptors *before, enum callback callback,
                               const char *cure);
void descriptors_expect_close_on_exec(const struct descriptors *before, enum callback callback);

#endif
