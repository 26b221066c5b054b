/* The buffers that a vendor's library writes activities into: one pool for each plugin. Any thread
 * may take and give. */
#ifndef PMTAP_COMMON_BUFFER_POOL_H
#define PMTAP_COMMON_BUFFER_POOL_H

#include <pmtap_plugin.h>
#include <stdbool.h>

enum { POOL_MOST_BUFFERS = 4096 };

/* Counts the buffers, each of 256K or more, that the setting `buffer_size` makes. A bad size is
 * rejected; the result is then false, and the count the nearest good one. */
bool pool_count(const pmtap_host *host, const char *backend, size_t buffer_bytes, size_t *count);

/* With `has_spares`, address space for more buffers follows, whose pages come only when used. */
bool pool_open(const pmtap_host *host, size_t count, size_t buffer_bytes, bool has_spares);

/* Zeroed. Null if all are lent. */
uint8_t *pool_take(void);

/* False for a buffer that is not the pool's. */
bool pool_holds(const uint8_t *buffer);
void pool_give(uint8_t *buffer);

#endif
