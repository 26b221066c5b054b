/* Makes an arena safe for the core's code, and its profile acceptable to a reader. */
#ifndef PMTAP_READER_SALVAGE_CHECK_H
#define PMTAP_READER_SALVAGE_CHECK_H

#include "arena.h"

/* False unless the header is this version's and the totals are all there. */
bool salvage_lay_out(struct pmtap_arena *arena, void *copy, size_t size);

/* False if the call trees are none that a process could have left. */
bool salvage_check_nodes(const struct pmtap_arena *arena);

/* Chains each slot's blocks in order, and frees any that cannot be part of such a chain. Returns
 * whether there was none of those. */
bool salvage_chain_blocks(const struct pmtap_arena *arena);

/* The region of that slot, or null. */
struct pmtap_node *salvage_region(const struct pmtap_arena *arena, uint64_t index, uint32_t slot);

#endif
