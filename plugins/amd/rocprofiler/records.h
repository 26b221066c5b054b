/* Kernels and copies: notes the region of each launch, and turns their records into activities. */
#ifndef PMTAP_AMD_RECORDS_H
#define PMTAP_AMD_RECORDS_H

#include "problem.h"

struct record_counts {
    uint64_t launched, recorded, dropped; /* of kernels and copies */
    uint64_t kernels;
};

/* While the SDK initialises, which may be before open. Start `context` only after both. */
bool records_configure(uint64_t context, struct problem *problem);
void records_open(const pmtap_host *host);

/* What is launched while this is off gets the token ORIGIN_HIDDEN, and is left out. */
void records_show(bool is_shown);

void records_forked(void);

void records_flush(void);
struct record_counts records_counts(void);

#endif
