#include "buffer_pool.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { SPARE_COUNT = 1024 };

static struct {
    uint8_t *buffers, *spares;
    size_t count, spare_count, buffer_bytes;
    atomic_bool is_lent[POOL_MOST_BUFFERS + SPARE_COUNT];
} pool;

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
