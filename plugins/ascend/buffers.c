#include "buffers.h"

#include "buffer_pool.h"
#include "device_tracing.h"
#include "records.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static struct {
    const pmtap_host *host;
    uint8_t *discard; /* written by msPTI, and never read */
    _Atomic uint64_t lost_bytes;
    atomic_uint out;
    /* The pool's buffers that are lent, oldest first. Lending never waits for a walk. */
    pthread_mutex_t queueing, walking;
    pthread_cond_t has_moved;
    uint8_t *queue[POOL_MOST_BUFFERS];
    size_t length;
} buffers = {.queueing = PTHREAD_MUTEX_INITIALIZER,
             .walking = PTHREAD_MUTEX_INITIALIZER,
             .has_moved = PTHREAD_COND_INITIALIZER};

bool buffers_open(const pmtap_host *host, size_t count)
{
    buffers.host = host;
    buffers.discard = host->reserve(host, BUFFER_BYTES);
    return buffers.discard && pool_open(host, count, BUFFER_BYTES, false);
}

/* Declining is worse than discarding: msPTI would start a thread for each record, or stall. */
void buffers_lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    uint8_t *taken = pool_take();
    if (taken) {
        pthread_mutex_lock(&buffers.queueing);
        buffers.queue[buffers.length++] = taken;
        pthread_mutex_unlock(&buffers.queueing);
    }
    buffers.out++;
    *buffer = taken ? taken : buffers.discard;
    *size = BUFFER_BYTES;
    *most_records = 0;
}

/* Each comes back on a thread of its own, and a launch must be seen before its kernel. The limit
 * is for a buffer that another tool has taken. */
static void await_turn(const uint8_t *buffer)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    pthread_mutex_lock(&buffers.queueing);
    for (int error = 0; !error && buffers.queue[0] != buffer;)
        error = pthread_cond_timedwait(&buffers.has_moved, &buffers.queueing, &deadline);
    pthread_mutex_unlock(&buffers.queueing);
}

static void leave_queue(const uint8_t *buffer)
{
    size_t kept = 0;
    pthread_mutex_lock(&buffers.queueing);
    for (size_t i = 0; i < buffers.length; i++) {
        if (buffers.queue[i] != buffer)
            buffers.queue[kept++] = buffers.queue[i];
    }
    buffers.length = kept;
    pthread_cond_broadcast(&buffers.has_moved);
    pthread_mutex_unlock(&buffers.queueing);
}

void buffers_return(uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    int saved_errno = errno;
    if (pool_holds(buffer)) {
        await_turn(buffer);
        pthread_mutex_lock(&buffers.walking);
        records_walk(buffer, used);
        pthread_mutex_unlock(&buffers.walking);
        leave_queue(buffer);
        pool_give(buffer);
        buffers.out--;
    } else if (buffer == buffers.discard) {
        buffers.lost_bytes += used;
        tracing_lose_some(buffers.host);
        buffers.out--;
    }
    errno = saved_errno;
}

bool buffers_are_out(void)
{
    return buffers.out;
}

uint64_t buffers_lost_bytes(void)
{
    return buffers.lost_bytes;
}
