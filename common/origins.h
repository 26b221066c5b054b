/* Remembers the region of each launch until its activities arrive. Any thread may call. */
#ifndef PMTAP_COMMON_ORIGINS_H
#define PMTAP_COMMON_ORIGINS_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* Instead of a token: launched while the schedule was warming up. */
#define ORIGIN_HIDDEN UINT64_MAX

/* For about `launches` that are under way at once; the oldest are then forgotten. */
bool origins_open(const pmtap_host *host, size_t launches);

void origins_keep(uint32_t correlation, uint64_t token);
bool origins_find(uint32_t correlation, uint64_t *token);

#endif
