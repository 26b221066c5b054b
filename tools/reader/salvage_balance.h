/* Keeps kept + dropped = sent, once all of the timeline that can be saved is drained. */
#ifndef PMTAP_READER_SALVAGE_BALANCE_H
#define PMTAP_READER_SALVAGE_BALANCE_H

#include "arena.h"
#include "reader/chunks.h"

/* The rest of the timeline was written. */
void salvage_balance_written(const struct pmtap_arena *arena);

/* It was discarded, and counted on the way. */
void salvage_balance_discarded(const struct pmtap_arena *arena);

/* It is gone: the pool was not in the file, or its table is damaged. `own_file` may be null. */
void salvage_balance_missing(const struct pmtap_arena *arena, const struct source *own_file);

#endif
