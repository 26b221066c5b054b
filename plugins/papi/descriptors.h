/* Stands between our copy of PAPI and the kernel. Left alone, PAPI's perf_event descriptors survive
 * exec, take the program's low numbers, are read after the program has closed them, and pin the
 * counters, so that the program's own event set fails. */
#ifndef PMTAP_PAPI_DESCRIPTORS_H
#define PMTAP_PAPI_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* How long a group was wanted, and how long it counted, as of its last read. */
struct group_times {
    uint64_t enabled, running;
};

/* What PAPI opened between the two calls below. One thread at a time. */
struct opened {
    const struct group_times *times; /* of the last group; null if there was none */
    int error;                       /* of the last open, or 0 */
};

/* A trial stays pinned, which is how PAPI finds out whether a group fits. */
void pmtap_papi_watch_opens(bool is_trial);
struct opened pmtap_papi_opened(void);

/* For the child of a fork; async-signal-safe. */
void pmtap_papi_close_inherited(void);

uint64_t pmtap_papi_bytes_read(void);

/* PAPI calls these in place of the C library's. */
long pmtap_papi_syscall(long number, ...);
ssize_t pmtap_papi_read(int descriptor, void *buffer, size_t size);
int pmtap_papi_ioctl(int descriptor, unsigned long request, ...);
int pmtap_papi_close(int descriptor);

#endif
