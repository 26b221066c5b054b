/* The sizes of the hook's tables, and what it could not follow. */
#ifndef PMTAP_MPI_SHORTFALL_H
#define PMTAP_MPI_SHORTFALL_H

#include <stddef.h>
#include <stdint.h>

/* Entries are handed out in order, so only the pages in use take memory. */
#ifndef PMTAP_MPI_REQUESTS
#define PMTAP_MPI_REQUESTS 65536
#endif
#ifndef PMTAP_MPI_CHANNELS
#define PMTAP_MPI_CHANNELS 4096
#endif
#ifndef PMTAP_MPI_ENVELOPES
#define PMTAP_MPI_ENVELOPES 262144
#endif

enum shortfall {
    SHORT_OF_REQUESTS,
    SHORT_OF_CHANNELS,
    SHORT_OF_ENVELOPES,
    UNKNOWN_CHANNEL,
    UNKNOWN_OUTCOME,
    SHORTFALL_COUNT
};

/* The first of a kind is reported at once, since the job may never reach its end. */
void shortfall_count(enum shortfall kind) __attribute__((cold));

/* Reports the counts. */
void shortfall_report(void);

static inline size_t bucket_of(uint64_t key, unsigned bits)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

#endif
