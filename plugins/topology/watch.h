/* Follows the binding and the load of the main thread, of threads that enter a region, and of any
 * other once it is busy. There is one watch in a process. No heap. */
#ifndef PMTAP_TOPOLOGY_WATCH_H
#define PMTAP_TOPOLOGY_WATCH_H

#include "pmtap_plugin.h"

#include <stdbool.h>

/* Records the main thread's binding at once. Returns false if the kernel does not give it. */
bool watch_begin(const pmtap_host *host);

/* On a thread at its first region, which may be gone by the next look. Async-signal-safe. */
void watch_greet(uint32_t tid);

/* These two on one thread at a time. */
void watch_look(uint64_t now_ns);
void watch_settle(void); /* records what the last look found, without waiting for more */

#endif
