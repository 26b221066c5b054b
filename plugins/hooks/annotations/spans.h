/* Ranges that are started and stopped by a handle, on any thread. They become spans. */
#ifndef PMTAP_ANNOTATIONS_SPANS_H
#define PMTAP_ANNOTATIONS_SPANS_H

#include <stdint.h>

/* The handle is never 0, which callers take for failure, and which span_stop ignores. */
uint64_t span_start(const char *name);
void span_stop(uint64_t handle);

#endif
