/* Counters by region end a range where its region ends. */
#ifndef PMTAP_NVIDIA_REGION_ENDS_H
#define PMTAP_NVIDIA_REGION_ENDS_H

#include <stdbool.h>
#include <stdint.h>

bool tracing_wants_region_ends(void);
void tracing_region_end(uint64_t token);

#endif
