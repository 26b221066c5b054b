/* Ranges that are pushed and popped on one thread, and whose pop has no name. They become regions.
 * Each domain, which is any address or null, has a stack of its own. */
#ifndef PMTAP_ANNOTATIONS_RANGES_H
#define PMTAP_ANNOTATIONS_RANGES_H

#include <pmtap.h>

/* These return the range's level in its domain, from 0, or -1 on failure. */
int range_push(const void *domain, const char *name);
int range_push_in(const void *domain, pmtap_path context, pmtap_id region);
int range_pop(const void *domain);

void range_mark(const char *text);

#endif
