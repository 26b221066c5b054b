/* Puts a placement into words. Each string is short and printable, and the caller frees it. */
#ifndef PMTAP_ANALYSIS_PLACEMENT_WORDS_H
#define PMTAP_ANALYSIS_PLACEMENT_WORDS_H

#include "analysis/placement/placement.h"

/* Adds one warning for each kind of trouble, however many ranks have it. */
void placement_warn(const struct run_placement *placement, struct lines *warnings);

/* "core 3" or "cores 0-3". */
char *numbers_named(const char *noun, const struct cpu_mask *numbers);

/* "rank 3", "ranks 0-3" or "pid 12". */
char *roster_named(const struct roster *roster);

/* "NUMA 0-3 of package 0". */
char *accelerator_place(const struct accelerator *accelerator);

/* Appends a string, and frees it. */
void string_absorb(char **string, const char *before, char *more);

#endif
