/* The pool of timeline blocks. Any thread takes; only the drain gives back. */
#ifndef PMTAP_POOL_H
#define PMTAP_POOL_H

#include "arena.h"

void pmtap_pool_init(const struct pmtap_arena *arena);

/* Returns the block's index + 1, or 0 if none is free. */
uint32_t pmtap_pool_take(const struct pmtap_arena *arena);
void pmtap_pool_give(const struct pmtap_arena *arena, uint32_t index);

/* Hands a block to the drain. */
void pmtap_pool_seal(const struct pmtap_arena *arena, uint32_t index, uint32_t words);

/* True for the one caller who should wake the drain: as many blocks are full as free. */
bool pmtap_pool_claim_wake(const struct pmtap_arena *arena);

#endif
