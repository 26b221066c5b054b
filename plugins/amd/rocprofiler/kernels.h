/* The kernels that the program has loaded. A name comes only then, perhaps before pmtap has
 * started, and most are never launched: so they wait here, and not among the recording's names. */
#ifndef PMTAP_AMD_KERNELS_H
#define PMTAP_AMD_KERNELS_H

#include "problem.h"

/* While the SDK initialises. */
bool kernels_listen(struct problem *problem);

/* Whether the runtime has ever reported to us. */
bool kernels_were_loaded(void);

pmtap_id kernels_name(uint64_t id, const pmtap_host *host);

/* How often this has been called for the kernel before. */
uint32_t kernels_count_turn(uint64_t id);

#endif
