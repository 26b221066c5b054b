/* The fake CUPTI's activity buffers: one for each thread, handed back only by a flush. */
#include "inside.h"

#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_LIMIT = 4096, FIRST_TO_TAKE_NULL = 27, KIND_LIMIT = 64, LONGEST_RECORD = 512 };

static struct {
    pthread_mutex_t lock;
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    CUpti_TimestampCallbackFunc clock;
    bool is_enabled[KIND_LIMIT], has_been_enabled, wants_zeroed;
    pid_t owner;
    size_t dropped, sizes[KIND_LIMIT], count;
    uint64_t free_at;
    struct held {
        uint8_t *bytes;
        size_t size, used;
        pthread_t thread;
        bool is_full, is_incomplete;
    } held[BUFFER_LIMIT];
} activity = {.lock = PTHREAD_MUTEX_INITIALIZER};

uint64_t timestamp(void)
{
    const char *kind = getenv("FAKE_CUPTI_CLOCK");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t real = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return !kind && activity.clock ? activity.clock() : kind && *kind == 't' ? real / 3 : real;
}

/* The real library knows how long its records are. */
static size_t size_of(CUpti_ActivityKind kind)
{
    static uint64_t words[LONGEST_RECORD / sizeof(uint64_t) * 2];
    CUpti_Activity *record = NULL;
    if (activity.sizes[kind])
        return activity.sizes[kind];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = kind;
    for (int step = 0; step < 2; step++)
        REAL(cuptiActivityGetNextRecord)((uint8_t *)words, sizeof words, &record);
    return activity.sizes[kind] = (size_t)((uint8_t *)record - (uint8_t *)words);
}

static struct held *borrow(void)
{
    struct held fresh = {.thread = pthread_self()};
    size_t most_records;
    activity.request(&fresh.bytes, &fresh.size, &most_records);
    if (!fresh.bytes && fake_version() < FIRST_TO_TAKE_NULL)
        fake_trap("before CUDA 12.9, a declined buffer crashes CUPTI");
    if (!fresh.bytes)
        return NULL;
    if ((uintptr_t)fresh.bytes % 8 ||
        (activity.wants_zeroed &&
         (*fresh.bytes || memcmp(fresh.bytes, fresh.bytes + 1, fresh.size - 1) != 0)))
        fake_trap("a buffer is not aligned, or not zeroed as promised");
    for (size_t i = 0; i < activity.count; i++) {
        if (activity.held[i].bytes == fresh.bytes)
            fake_trap("a buffer was lent twice");
    }
    activity.held[activity.count] = fresh;
    return &activity.held[activity.count++];
}

static void *make_room(CUpti_ActivityKind kind, const struct fake_call *call)
{
    struct held *held = activity.held, *end = held + activity.count;
    for (; held < end; held++) {
        held->is_full |= held->used + size_of(kind) > held->size;
        if (!held->is_full && pthread_equal(held->thread, pthread_self()))
            break;
    }
    if (held == end && !(held = borrow())) {
        activity.dropped++;
        return NULL;
    }
    CUpti_Activity *record = (void *)(held->bytes + held->used);
    record->kind = call->fate == FAKE_CORRUPT ? CUPTI_ACTIVITY_KIND_INVALID : kind;
    held->used += size_of(kind);
    held->is_incomplete |= call->fate == FAKE_ENDLESS;
    return record;
}

#define FILL(record)                                                     \
    do {                                                                 \
        (record)->deviceId = call->context->ordinal;                     \
        (record)->streamId = call->stream;                               \
        (record)->correlationId = call->correlation;                     \
        (record)->start = call->fate == FAKE_UNTIMED ? 0 : start;        \
        (record)->end = call->fate == FAKE_TIMED      ? activity.free_at \
                        : call->fate == FAKE_REVERSED ? start - 1        \
                                                      : 0;               \
    } while (0)

static void write_record(CUpti_ActivityKind kind, const struct fake_call *call)
{
    void *record = make_room(kind, call);
    uint64_t now = timestamp(), start = now > activity.free_at ? now : activity.free_at;
    activity.free_at = start + call->duration_ns;
    if (record && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        CUpti_ActivityKernel9 *kernel = record;
        FILL(kernel);
        kernel->name = call->kernel;
        kernel->graphId = call->nodes;
    } else if (record && kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        CUpti_ActivityMemcpy5 *copy = record;
        FILL(copy);
        copy->copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
        copy->bytes = call->bytes;
    } else if (record && kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        CUpti_ActivityMemcpyPtoP4 *copy = record;
        FILL(copy);
        copy->copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
        copy->bytes = call->bytes;
    } else if (record) {
        CUpti_ActivityMemset4 *fill = record;
        FILL(fill);
        fill->bytes = call->bytes;
    }
}

void activity_record(const struct fake_call *call)
{
    CUpti_ActivityKind kind =
        call->id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2 ? CUPTI_ACTIVITY_KIND_MEMCPY
        : call->id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync  ? CUPTI_ACTIVITY_KIND_MEMCPY2
        : call->id == CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async
            ? CUPTI_ACTIVITY_KIND_MEMSET
            : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    pthread_mutex_lock(&activity.lock);
    for (uint32_t i = 0; activity.is_enabled[kind] && (!i || i < call->nodes); i++)
        write_record(kind, call);
    pthread_mutex_unlock(&activity.lock);
}

void activity_reset(void)
{
    pthread_mutex_lock(&activity.lock);
    memset(activity.is_enabled, 0, sizeof activity.is_enabled);
    pthread_mutex_unlock(&activity.lock);
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
    ADMIT();
    if (attr == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER && *valueSize == 1)
        activity.wants_zeroed = *(uint8_t *)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    ADMIT();
    if (activity.has_been_enabled || activity.clock)
        fake_trap("a clock that comes late or twice corrupts times");
    activity.clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    ADMIT();
    pthread_mutex_lock(&activity.lock);
    activity.request = funcBufferRequested;
    activity.complete = funcBufferCompleted;
    activity.owner = getpid();
    pthread_mutex_unlock(&activity.lock);
    return CUPTI_SUCCESS;
}

static CUptiResult set_kind(CUpti_ActivityKind kind, bool is_on)
{
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
        fake_trap("this kind serialises the program's kernels");
    pthread_mutex_lock(&activity.lock);
    activity.is_enabled[kind] = is_on;
    activity.has_been_enabled = true;
    pthread_mutex_unlock(&activity.lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    ADMIT();
    return set_kind(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    ADMIT();
    return set_kind(kind, false);
}

/* The newest first, since buffers come back in no promised order. */
static bool take_back(bool is_forced, struct held *taken, CUpti_BuffersCallbackCompleteFunc *to)
{
    pthread_mutex_lock(&activity.lock);
    size_t i = activity.count;
    while (i && activity.held[i - 1].is_incomplete && !is_forced)
        i--;
    if (i) {
        *taken = activity.held[i - 1];
        activity.held[i - 1] = activity.held[--activity.count];
    }
    *to = activity.complete;
    pthread_mutex_unlock(&activity.lock);
    return i;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    ADMIT();
    if (activity.owner != getpid())
        fake_trap("a flush in a forked child hangs");
    /* As if the device were still busy with every buffer. */
    if (getenv("FAKE_CUPTI_HOARDS") && !flag)
        return CUPTI_SUCCESS;
    CUpti_BuffersCallbackCompleteFunc complete;
    for (struct held held; take_back(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, &held, &complete);)
        complete(NULL, 0, held.bytes, held.size, held.used);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    ADMIT();
    pthread_mutex_lock(&activity.lock);
    *dropped = activity.dropped;
    activity.dropped = 0;
    pthread_mutex_unlock(&activity.lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    return REAL(cuptiActivityGetNextRecord)(buffer, validBufferSizeBytes, record);
}
