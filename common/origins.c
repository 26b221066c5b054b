/* Entries are never removed, because one graph launch has any number of activities. Correlation
 * ids count every call to the runtime, so a program that spins on a query spreads its launches
 * thinly and at random over the table: each id has several places for that reason. */
#include "origins.h"

#include <stdatomic.h>

enum { WAYS = 4, WRITING = 0 };

struct origin {
    _Atomic uint64_t token;
    _Atomic uint32_t correlation;
};

static struct {
    struct origin (*rows)[WAYS];
    uint32_t row_count;
} origins;

bool origins_open(const pmtap_host *host, size_t launches)
{
    /* Odd, so that ids with an even stride use every row. */
    origins.row_count = (uint32_t)(2 * launches / WAYS) | 1;
    origins.rows = host->reserve(host, origins.row_count * sizeof *origins.rows);
    return origins.rows;
}

void origins_keep(uint32_t correlation, uint64_t token)
{
    struct origin *row = origins.rows[correlation % origins.row_count], *oldest = row;
    uint32_t greatest_age = 0;
    for (struct origin *origin = row; origin < row + WAYS; origin++) {
        uint32_t held = atomic_load_explicit(&origin->correlation, memory_order_relaxed);
        /* One call of the runtime may make several of the driver, all with its id. */
        if (held == correlation)
            return;
        if (correlation - held > greatest_age) {
            greatest_age = correlation - held;
            oldest = origin;
        }
    }
    /* The releases pair with the acquires in origins_find. */
    atomic_store_explicit(&oldest->correlation, WRITING, memory_order_relaxed);
    atomic_store_explicit(&oldest->token, token, memory_order_release);
    atomic_store_explicit(&oldest->correlation, correlation, memory_order_release);
}

bool origins_find(uint32_t correlation, uint64_t *token)
{
    struct origin *row = origins.rows[correlation % origins.row_count];
    for (struct origin *origin = row; correlation != WRITING && origin < row + WAYS; origin++) {
        if (atomic_load_explicit(&origin->correlation, memory_order_acquire) != correlation)
            continue;
        uint64_t kept = atomic_load_explicit(&origin->token, memory_order_acquire);
        if (atomic_load_explicit(&origin->correlation, memory_order_relaxed) != correlation)
            return false;
        *token = kept;
        return true;
    }
    return false;
}
