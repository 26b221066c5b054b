#include "passes.h"

#include <string.h>

/* For each number of passes: about a millisecond. Giving up early can cost a pass, never a
 * formula. */
enum { STEP_LIMIT = 50000 };

static unsigned size_of(uint64_t counters)
{
    return (unsigned)__builtin_popcountll(counters);
}

static bool fit_in(const struct blocks *blocks, uint64_t counters, unsigned pass_count)
{
    for (unsigned i = 0; i < blocks->count; i++) {
        if (size_of(counters & blocks->counters[i]) > blocks->slots[i] * pass_count)
            return false;
    }
    return true;
}

bool passes_fit(const struct blocks *blocks, uint64_t counters)
{
    return fit_in(blocks, counters, 1);
}

/* Puts the largest first, and leaves out those that are part of another. */
static unsigned sift(uint64_t *bundles, unsigned count)
{
    unsigned kept = 0;
    for (unsigned next = 0; next < count; next++) {
        unsigned largest = next;
        for (unsigned i = next + 1; i < count; i++)
            largest = size_of(bundles[i]) > size_of(bundles[largest]) ? i : largest;
        uint64_t bundle = bundles[largest];
        memmove(bundles + next + 1, bundles + next, (largest - next) * sizeof *bundles);
        bool is_new = bundle;
        for (unsigned i = 0; is_new && i < kept; i++)
            is_new = bundle & ~bundles[i];
        if (is_new)
            bundles[kept++] = bundle;
    }
    return kept;
}

/* Backtracks. Empty passes are all alike, so a bundle tries only the first of them. */
static bool search(const struct blocks *blocks, const uint64_t *bundles, unsigned count,
                   uint64_t *passes, unsigned pass_count)
{
    uint64_t before[BUNDLE_LIMIT];
    uint8_t places[BUNDLE_LIMIT];
    unsigned placed = 0, pass = 0;
    memset(passes, 0, pass_count * sizeof *passes);
    for (unsigned step = 0; placed < count && step < STEP_LIMIT; step++) {
        if (pass == pass_count || (pass && !passes[pass - 1])) {
            if (!placed)
                return false;
            pass = places[--placed];
            passes[pass++] = before[placed];
        } else if (passes_fit(blocks, passes[pass] | bundles[placed])) {
            places[placed] = (uint8_t)pass;
            before[placed] = passes[pass];
            passes[pass] |= bundles[placed++];
            pass = 0;
        } else {
            pass++;
        }
    }
    return placed == count;
}

unsigned passes_pack(const struct blocks *blocks, uint64_t *bundles, unsigned count,
                     uint64_t passes[PASS_LIMIT])
{
    uint64_t all = 0;
    count = sift(bundles, count);
    for (unsigned i = 0; i < count; i++)
        all |= bundles[i];
    for (unsigned pass_count = 1; pass_count <= PASS_LIMIT; pass_count++) {
        if (!fit_in(blocks, all, pass_count) || !search(blocks, bundles, count, passes, pass_count))
            continue;
        while (pass_count > 1 && !passes[pass_count - 1])
            pass_count--;
        return pass_count;
    }
    return 0;
}
