/* From the settings to the arena's sizes. */
#ifndef PMTAP_SIZING_H
#define PMTAP_SIZING_H

#include "arena.h"

/* Lowers the defaults that the user has left alone: for the caller's memory, or a forked child. */
void pmtap_sizing_shrink_tables(void);
void pmtap_sizing_shrink_buffer(void);

/* Cuts a buffer of that many bytes into blocks. `sizes->threads` must be set. */
void pmtap_sizing_cut_pool(struct pmtap_sizes *sizes, uint64_t bytes);

#endif
