/* Shares out bundles of counters among the fewest passes. Unlike a CPU's, these limits are known,
 * so a search is affordable where common/event_packing.h has to be greedy. */
#ifndef PMTAP_AMD_PASSES_H
#define PMTAP_AMD_PASSES_H

#include <stdbool.h>
#include <stdint.h>

enum { BLOCK_LIMIT = 24, PASS_LIMIT = 16, BUNDLE_LIMIT = 576 };

/* In each mask, a bit stands for a hardware counter. */
struct blocks {
    unsigned count, slots[BLOCK_LIMIT];
    uint64_t counters[BLOCK_LIMIT];
};

bool passes_fit(const struct blocks *blocks, uint64_t counters);

/* Each bundle, which must fit on its own, ends up whole in some pass. Reorders `bundles`. Returns
 * the number of passes, or 0 if PASS_LIMIT are too few. */
unsigned passes_pack(const struct blocks *blocks, uint64_t *bundles, unsigned count,
                     uint64_t passes[PASS_LIMIT]);

#endif
