/* libmspti.so. A kernel ends when the program waits for it or has launched a thousand more, and its
 * record then stays on the device until that many have gathered or its kind is disabled. */
#include "fake.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OK, E_ARGUMENT, E_SUBSCRIBED, E_END, E_NO_PRELOAD = 6, E_INTERNAL = 999 };
enum { KERNEL = 2, API, HCCL, MEMSET = 6, MEMCPY, COMMUNICATION = 9, KIND_COUNT = 13 };
enum { CHANNEL_SIZE = 1000, FULL_LIMIT = 64 };

static const size_t sizes[KIND_COUNT] = {0, 56, 56, 48, 56, 64, 56, 56, 24, 72, 48, 48, 48};

static struct buffer {
    uint8_t *bytes;
    size_t size, used;
} current, full[FULL_LIMIT];
static struct {
    struct fake_task task;
    uint64_t correlation;
} channel[CHANNEL_SIZE];
static size_t full_count, launched, ended;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*request)(uint8_t **, size_t *, size_t *), (*complete)(uint8_t *, size_t, size_t);
static void (*callback)(void *, uint32_t, uint32_t, const void *);
static _Atomic uint64_t correlations = UINT64_C(1) << 32, callback_ids;
static atomic_bool is_on[KIND_COUNT], is_subscribed, is_destroyed, has_disabled, knows_device;
static bool is_preloaded;
static pid_t owner;

__attribute__((constructor)) static void look_around(void)
{
    const char *list = getenv("LD_PRELOAD");
    is_preloaded = list && strstr(list, "libmspti.so");
    fake_require(dlopen("libprofapi.so", RTLD_LAZY), "msPTI is loaded only beside libprofapi.so");
}

static void require_life(void)
{
    fake_require(!is_destroyed, "msPTI is not called after its exit handlers");
    fake_require(getpid() == owner, "msPTI is not called in a forked child");
}

/* It joins msPTI's threads, which a forked child does not have. */
static void destroy(void)
{
    while (getpid() != owner)
        pause();
    is_destroyed = true;
}

static void record(const uint8_t *bytes)
{
    uint32_t kind;
    size_t most_records;
    memcpy(&kind, bytes, sizeof kind);
    if (kind < KIND_COUNT && !is_on[kind])
        return;
    if (current.bytes && current.used >= current.size / 10 * 8) {
        fake_require(full_count < FULL_LIMIT, "full buffers are flushed");
        full[full_count++] = current;
        current = (struct buffer){0};
    }
    if (!current.bytes)
        request(&current.bytes, &current.size, &most_records);
    fake_require(current.bytes && current.size >= 2 << 20, "a request gets 2 MiB");
    size_t size = kind < KIND_COUNT ? sizes[kind] : 8;
    memcpy(current.bytes + current.used, bytes, size);
    current.used += size;
}

static void record_task(const struct fake_task *task, uint64_t correlation)
{
    uint8_t bytes[72] = {0};
    uint32_t kind = !task->elements ? KERNEL : is_on[COMMUNICATION] ? COMMUNICATION : HCCL;
    size_t times = kind == COMMUNICATION ? 24 : 4, place = kind == COMMUNICATION ? 16 : 20;
    PUT(bytes, 0, uint32_t, strcmp(task->name, "alien") == 0 ? 77 : kind);
    if (strcmp(task->name, "timeless") != 0) {
        PUT(bytes, times, uint64_t, task->begin);
        PUT(bytes, times + 8, uint64_t, task->end);
    }
    PUT(bytes, place, uint32_t, task->logic_id);
    PUT(bytes, place + 4, uint32_t, task->stream);
    PUT(bytes, kind == KERNEL ? 44 : kind == HCCL ? 36 : 48, const char *, task->name);
    if (kind != HCCL)
        PUT(bytes, kind == KERNEL ? 28 : 64, uint64_t, correlation);
    if (kind == COMMUNICATION) {
        PUT(bytes, 4, uint32_t, 3);
        PUT(bytes, 8, uint64_t, task->elements);
    }
    record(bytes);
}

static void read_channel(void)
{
    for (size_t i = 0; i < ended; i++)
        record_task(&channel[i].task, channel[i].correlation);
    memmove(channel, channel + ended, (launched - ended) * sizeof *channel);
    launched -= ended;
    ended = 0;
}

static void on_launch(const struct fake_task *task)
{
    static atomic_flag has_parser = ATOMIC_FLAG_INIT;
    uint8_t bytes[48] = {0};
    /* Before 26.0, only its own aclrtSetDevice tells msPTI of a device. */
    if (!is_on[KERNEL] || (fake_has("old") && !knows_device) || getpid() != owner)
        return;
    if (!atomic_flag_test_and_set(&has_parser))
        atexit(destroy);
    uint64_t correlation = ++correlations;
    PUT(bytes, 0, uint32_t, API);
    PUT(bytes, 4, uint64_t, task->call_begin);
    PUT(bytes, 12, uint64_t, task->end);
    PUT(bytes, 24, uint32_t, (uint32_t)syscall(SYS_gettid));
    PUT(bytes, 28, uint64_t, correlation);
    pthread_mutex_lock(&lock);
    if (strcmp(task->name, "hasty") == 0) { /* it ends before the call does */
        record_task(task, correlation);
    } else {
        channel[launched].task = *task;
        channel[launched++].correlation = correlation;
    }
    record(bytes);
    if (launched == CHANNEL_SIZE) {
        ended = launched;
        read_channel();
    }
    pthread_mutex_unlock(&lock);
}

static void on_synchronize(void)
{
    pthread_mutex_lock(&lock);
    ended = launched;
    if (fake_has("prompt")) /* the records come at once */
        read_channel();
    pthread_mutex_unlock(&lock);
}

/* A child has none of the device's work, and may have been forked while a flush held the lock. */
static void on_finalize(void)
{
    if (getpid() != owner)
        return;
    pthread_mutex_lock(&lock);
    launched = ended = 0;
    pthread_mutex_unlock(&lock);
}

uint32_t msptiSubscribe(void **handle, __typeof__(callback) function, void *user)
{
    static const struct fake_observer observer = {on_launch, on_synchronize, on_finalize};
    (void)user;
    if (fake_has("rival") || atomic_exchange(&is_subscribed, true))
        return E_SUBSCRIBED;
    owner = getpid();
    callback = function;
    *handle = &is_subscribed;
    fake.observer = &observer;
    return OK;
}

uint32_t msptiUnsubscribe(void *handle)
{
    require_life();
    fake_require(handle == &is_subscribed && !fake.is_tracing, "kinds are disabled first");
    is_subscribed = false;
    callback_ids = 0;
    return OK;
}

uint32_t msptiEnableCallback(uint32_t is_wanted, void *handle, uint32_t domain, uint32_t id)
{
    if (handle != &is_subscribed || domain != 1 || !is_wanted)
        return E_ARGUMENT;
    callback_ids |= (uint64_t)is_preloaded << id;
    return is_preloaded ? OK : E_NO_PRELOAD;
}

uint32_t msptiActivityRegisterCallbacks(__typeof__(request) lend, __typeof__(complete) give_back)
{
    request = lend;
    complete = give_back;
    return OK;
}

uint32_t msptiActivityEnable(uint32_t kind)
{
    require_life();
    fake_require(is_subscribed && request && !fake.is_counting, "subscribe, register, enable");
    if (kind >= (fake_has("old") ? COMMUNICATION : KIND_COUNT))
        return E_ARGUMENT;
    if (kind >= HCCL && kind <= MEMCPY && !is_preloaded && !fake_has("old"))
        return E_NO_PRELOAD;
    is_on[kind] = true;
    fake.is_tracing = is_on[KERNEL];
    return OK;
}

uint32_t msptiActivityDisable(uint32_t kind)
{
    require_life();
    pthread_mutex_lock(&lock);
    if (kind == KERNEL) {
        read_channel();
        launched = 0;
    }
    is_on[kind] = false;
    fake.is_tracing = is_on[KERNEL];
    has_disabled = true;
    pthread_mutex_unlock(&lock);
    return OK;
}

uint32_t msptiActivityGetNextRecord(uint8_t *bytes, size_t used, void **out)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) size_t place;
    uint32_t kind;
    if (place >= used) {
        place = 0;
        return E_END;
    }
    memcpy(&kind, bytes + place, sizeof kind);
    if (!kind || kind >= KIND_COUNT)
        return E_INTERNAL;
    *out = bytes + place;
    place += sizes[kind];
    return OK;
}

static void *hand_over(void *given)
{
    const struct buffer *buffer = given;
    complete(buffer->bytes, buffer->size, buffer->used);
    return NULL;
}

/* Full buffers come back on threads of their own, here with the newest first. */
uint32_t msptiActivityFlushAll(uint32_t flag)
{
    pthread_t threads[FULL_LIMIT];
    (void)flag;
    require_life();
    if (fake_has("hoards") && !has_disabled) /* as if the readers were slow */
        return OK;
    pthread_mutex_lock(&lock);
    const size_t count = full_count;
    for (size_t i = count; i-- > 0;)
        fake_require(pthread_create(&threads[i], NULL, hand_over, &full[i]) == 0,
                     "a thread starts");
    if (current.bytes)
        hand_over(&current);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    full_count = 0;
    current = (struct buffer){0};
    pthread_mutex_unlock(&lock);
    return OK;
}

/* The program reaches the rest only if this library is preloaded. */

static int transfer(uint32_t kind, uint32_t id, uint32_t detail, size_t count, bool is_queued)
{
    uint8_t bytes[56] = {0}, call[72];
    int32_t index;
    memset(call, 0xa5, sizeof call);
    PUT(call, 0, uint32_t, 0);
    if (callback_ids >> id & 1)
        callback(NULL, 1, id, call);
    aclrtGetDevice(&index);
    uint64_t now = fake_realtime();
    PUT(bytes, 0, uint32_t, kind);
    PUT(bytes, 4, uint32_t, detail);
    PUT(bytes, 8, uint64_t, count);
    PUT(bytes, 16, uint64_t, now);
    PUT(bytes, 24, uint64_t, now + 1000);
    PUT(bytes, 32, uint32_t, (uint32_t)index);
    PUT(bytes, 36, uint32_t, is_queued ? 2 : UINT32_MAX);
    PUT(bytes, 40, uint64_t, ++correlations);
    PUT(bytes, 48, uint8_t, is_queued);
    pthread_mutex_lock(&lock);
    record(bytes);
    pthread_mutex_unlock(&lock);
    return 0;
}

/* The runtime's directions count from 0, and the records' from 1. */
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int direction)
{
    (void)to, (void)room, (void)from;
    return transfer(MEMCPY, 22, (uint32_t)direction + 1, bytes, false);
}

int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes, int direction,
                     void *stream)
{
    (void)to, (void)room, (void)from, (void)stream;
    return transfer(MEMCPY, 24, (uint32_t)direction + 1, bytes, true);
}

int aclrtMemset(void *to, size_t room, int32_t value, size_t bytes)
{
    (void)to, (void)room;
    return transfer(MEMSET, 27, (uint32_t)value, bytes, false);
}

int aclrtSetDevice(int32_t index)
{
    __typeof__(aclrtSetDevice) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "aclrtSetDevice");
    knows_device = true;
    return real(index);
}
