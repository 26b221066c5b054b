/* Private memory, taken at start-up from the system or from the caller, and never given back. */
#ifndef PMTAP_MEMORY_H
#define PMTAP_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Null: from the system. */
void pmtap_memory_use(void *memory, size_t size);

/* Zeroed and aligned to 64 bytes, or null. Memory that the hot path writes must be touched.
 * Once the caller's has run out it comes from the system, so that start-up learns its whole need.
 */
void *pmtap_memory_take(size_t size, bool touched);

/* Of the caller's memory: what is left, and what was asked for, granted or not. */
size_t pmtap_memory_left(void);
size_t pmtap_memory_asked(void);

#endif
