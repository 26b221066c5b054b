/* Tells pmtap's threads from the program's. */
#ifndef PMTAP_COMMON_OWN_THREADS_H
#define PMTAP_COMMON_OWN_THREADS_H

#include <stdbool.h>

/* `name` is a thread's `comm`, with or without its newline. Async-signal-safe. */
bool is_pmtaps_thread_name(const char *name);

#endif
