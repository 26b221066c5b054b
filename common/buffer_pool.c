#include "buffer_pool.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_BUFFERS = 2, SPARE_COUNT = 1024, KIB = 1 << 10, MIB = 1 << 20, MOST_BYTES = 1 << 30 };

static struct {
    uint8_t *buffers, *spares;
    size_t count, spare_count, buffer_bytes;
    atomic_bool is_lent[POOL_MOST_BUFFERS + SPARE_COUNT];
} pool;

bool pool_count(const pmtap_host *host, const char *backend, size_t buffer_bytes, size_t *count)
{
    const uint64_t asked = host->option_number(host, "buffer_size") / buffer_bytes;
    const size_t most = MOST_BYTES / buffer_bytes, least_bytes = LEAST_BUFFERS * buffer_bytes;
    *count = asked < LEAST_BUFFERS ? LEAST_BUFFERS : asked > most ? most : (size_t)asked;
    if (*count == asked)
        return true;
    char reason[128];
    const bool is_in_mib = least_bytes % MIB == 0;
    snprintf(reason, sizeof reason, "%s.buffer_size must be from %zu%c to 1G, not", backend,
             least_bytes / (is_in_mib ? MIB : KIB), is_in_mib ? 'M' : 'K');
    host->reject(host, "buffer_size", reason, host->option(host, "buffer_size"));
    return false;
}

bool pool_open(const pmtap_host *host, size_t count, size_t buffer_bytes, bool has_spares)
{
    pool.buffer_bytes = buffer_bytes;
    pool.buffers = host->reserve(host, count * buffer_bytes);
    pool.count = pool.buffers ? count : 0;
    if (pool.buffers && has_spares && !pool.spares) {
        void *spares = mmap(NULL, SPARE_COUNT * buffer_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (spares == MAP_FAILED)
            return false;
        pool.spares = spares;
        pool.spare_count = SPARE_COUNT;
    }
    return pool.buffers;
}

uint8_t *pool_take(void)
{
    for (size_t i = 0; i < pool.count + pool.spare_count; i++) {
        /* Pairs with the release in pool_give: the buffer is seen zeroed. */
        if (!atomic_exchange_explicit(&pool.is_lent[i], true, memory_order_acquire))
            return i < pool.count ? pool.buffers + i * pool.buffer_bytes
                                  : pool.spares + (i - pool.count) * pool.buffer_bytes;
    }
    return NULL;
}

static size_t index_of(const uint8_t *buffer)
{
    size_t index = ((uintptr_t)buffer - (uintptr_t)pool.buffers) / pool.buffer_bytes;
    size_t spare = ((uintptr_t)buffer - (uintptr_t)pool.spares) / pool.buffer_bytes;
    return index < pool.count ? index : spare < pool.spare_count ? pool.count + spare : SIZE_MAX;
}

bool pool_holds(const uint8_t *buffer)
{
    return pool.count && index_of(buffer) != SIZE_MAX;
}

void pool_give(uint8_t *buffer)
{
    memset(buffer, 0, pool.buffer_bytes);
    atomic_store_explicit(&pool.is_lent[index_of(buffer)], false, memory_order_release);
}
