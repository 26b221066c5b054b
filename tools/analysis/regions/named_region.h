/* Whether a region that the user names was recorded, and what they may have meant. */
#ifndef PMTAP_ANALYSIS_NAMED_REGION_H
#define PMTAP_ANALYSIS_NAMED_REGION_H

#include "reader/catalog.h"

/* Null if some process of the runs has a region that `region` selects as a root. Else a printable
 * sentence that names the nearest one, which the caller frees. */
char *region_absence(const struct run *runs, size_t run_count, const char *region);

#endif
