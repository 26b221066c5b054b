/* Watches the heap calls that hot callbacks make. */
#ifndef PMTAP_CHECK_HEAP_H
#define PMTAP_CHECK_HEAP_H

#include "check/ledger.h"

/* Both say so in the ledger if this build cannot see them, as TSan cannot after a fork. */
void heap_prepare(void);
void heap_confirm(const char *where);

/* Holds this thread's heap calls against the callback, if it is hot. */
void heap_watch(enum callback callback);

/* The time that the watch has cost this thread, which is not the plugin's. */
uint64_t heap_cost_ns(void);

#endif
