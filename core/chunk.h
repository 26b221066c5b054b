/* Turns the records of a timeline block into a chunk of the file. */
#ifndef PMTAP_CHUNK_H
#define PMTAP_CHUNK_H

#include "arena.h"

struct pmtap_chunk_summary {
    size_t length;
    uint64_t regions, others; /* begins, and records that are neither begin nor end */
};

/* No chunk of such a block is longer. */
static inline size_t pmtap_chunk_bound(uint32_t block_size)
{
    return 2 * (size_t)block_size + 256;
}

/* Encodes the records from the block's `drained` up to `words`. `ticks` is the time of the
 * stream's last record, and is moved on. A record that cannot be whole ends the chunk. */
struct pmtap_chunk_summary pmtap_chunk_encode(const struct pmtap_arena *arena, uint32_t index,
                                              uint32_t words, bool is_sealed, uint64_t *ticks,
                                              uint8_t *out);

#endif
