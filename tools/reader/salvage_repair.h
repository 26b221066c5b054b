/* Completes what the kill interrupted. core/fast_path.h gives the order of the stores. */
#ifndef PMTAP_READER_SALVAGE_REPAIR_H
#define PMTAP_READER_SALVAGE_REPAIR_H

#include "arena.h"

/* Needs checked nodes. */
void salvage_repair_totals(const struct pmtap_arena *arena);

/* Needs chained blocks too, and the pool. Comes first, because it may end a call. */
void salvage_repair_edges(const struct pmtap_arena *arena);

#endif
