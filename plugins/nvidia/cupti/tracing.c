/* The life of tracing in a program: its start, the schedule's windows, flushes and the exit. */
#include "../region_ends.h"
#include "buffer_pool.h"
#include "counters.h"
#include "device_tracing.h"
#include "launches.h"
#include "origins.h"
#include "records.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { FIRST_TO_TAKE_NULL = 27 }; /* before CUDA 12.9, declining a buffer can crash CUPTI */
enum { SMALLEST_RECORD_BYTES = 128 };

static struct {
    const pmtap_host *host;
    /* Two locks, so that a step never waits for a flush. */
    pthread_mutex_t switching, flushing;
    bool has_begun;
    uint64_t due_ns;
    atomic_bool is_enabled, is_exiting, has_launched, is_forked, has_declined;
    _Atomic uint64_t dropped;
} tracing = {.switching = PTHREAD_MUTEX_INITIALIZER, .flushing = PTHREAD_MUTEX_INITIALIZER};

static void lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    launches_deafen();
}

static void unlock(pthread_mutex_t *mutex)
{
    launches_listen();
    pthread_mutex_unlock(mutex);
}

/* Reading the count resets it. */
static void count_dropped(void)
{
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped) {
        tracing.dropped += dropped;
        tracing_lose(tracing.host, dropped);
    }
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = pool_take();
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    if (!*buffer)
        tracing.has_declined = true;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    if (buffer && used && !tracing.is_forked) {
        launches_deafen();
        records_walk(buffer, used);
        count_dropped();
        launches_listen();
    }
    if (pool_holds(buffer))
        pool_give(buffer);
}

static void *take_last_counters(void *unused)
{
    lock(&tracing.flushing);
    if (!atomic_exchange(&tracing.is_exiting, true)) {
        counters_close();
        cupti.ActivityFlushAll(0);
    }
    unlock(&tracing.flushing);
    return unused;
}

/* Registered after CUDA's own exit handlers, so it runs before them. */
static void on_exit_begun(void)
{
    if (!tracing.is_forked && !tracing.is_exiting &&
        !tracing_end_at_exit(tracing.host, "CUPTI", take_last_counters))
        tracing.is_exiting = true;
}

static void on_first_launch(void)
{
    tracing.has_launched = true;
    atexit(on_exit_begun);
}

static void set_activities(bool is_on)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    struct problem problem;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (!is_on)
            cupti.ActivityDisable(kinds[i]);
        else if (!CUPTI_CALL(&problem, ActivityEnable, kinds[i]))
            problem_log(&problem, tracing.host, "some activities are not traced");
    }
}

static void switch_activities(bool is_on)
{
    if (atomic_exchange(&tracing.is_enabled, is_on) != is_on)
        set_activities(is_on);
}

/* Setting up the counters can turn activities off, as when the permission is lacking. CUPTI also
 * adds exit handlers as it goes, after which stopping a sampler crashes: ours must come first. */
static void follow_counters(void)
{
    if (tracing.is_enabled)
        set_activities(true);
    if (!tracing.is_exiting)
        atexit(on_exit_begun);
}

static bool reserve_memory(const pmtap_host *host, struct problem *problem)
{
    size_t count;
    pool_count(host, "nvidia", BUFFER_BYTES, &count);
    return (pool_open(host, count, BUFFER_BYTES, cupti.version < FIRST_TO_TAKE_NULL) &&
            origins_open(host, count * BUFFER_BYTES / SMALLEST_RECORD_BYTES)) ||
           problem_set(problem, PMTAP_E_FULL, "lower nvidia.buffer_size",
                       "there is too little memory");
}

static bool hook_up(const pmtap_host *host, struct problem *problem)
{
    uint8_t is_zeroed = true;
    size_t size = sizeof is_zeroed;
    if (!launches_subscribe(host, on_first_launch, problem))
        return false;
    /* Spares the application's threads the clearing of each buffer. */
    cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &is_zeroed);
    if (CUPTI_CALL(problem, ActivityRegisterTimestampCallback, host->now_ns) &&
        CUPTI_CALL(problem, ActivityRegisterCallbacks, lend_buffer, take_buffer))
        return true;
    launches_unsubscribe();
    return false;
}

int tracing_open(const pmtap_host *host)
{
    struct problem problem;
    if (!tracing_is_wanted(host))
        return PMTAP_OK;
    tracing.host = host;
    tracing.is_exiting = false;
    counters_open(host, follow_counters);
    if (library_load(host->option(host, "cupti"), &problem) && reserve_memory(host, &problem) &&
        hook_up(host, &problem)) {
        records_open(host);
        return PMTAP_OK;
    }
    counters_give_up(&problem);
    return problem_log(&problem, host, NOT_TRACED);
}

/* Warm-up pays CUPTI's start-up costs, and its activities are thrown away. */
void tracing_phase(uint32_t state)
{
    lock(&tracing.switching);
    tracing.has_begun = true;
    if (!tracing.is_exiting) {
        if (state != PMTAP_PHASE_IDLE)
            switch_activities(true);
        launches_follow(state);
        counters_set_active(state == PMTAP_PHASE_ACTIVE);
        switch_activities(state != PMTAP_PHASE_IDLE);
    }
    unlock(&tracing.switching);
}

/* Not forced, which would hand over running kernels without their times. */
static void collect(void (*collect_counters)(void))
{
    lock(&tracing.flushing);
    if (tracing.has_launched && !tracing.is_exiting) {
        collect_counters();
        cupti.ActivityFlushAll(0);
        count_dropped();
    }
    unlock(&tracing.flushing);
}

uint64_t tracing_poll(uint64_t now_ns)
{
    if (now_ns >= tracing.due_ns) {
        collect(counters_poll);
        tracing.due_ns = now_ns + TRACING_POLL_NS;
    }
    return tracing.due_ns;
}

void tracing_flush(void)
{
    collect(counters_flush);
}

static void account_for_kernels(void)
{
    const pmtap_host *host = tracing.host;
    struct record_counts counts = records_counts();
    uint64_t launched = launches_kernel_count();
    uint64_t explained = counts.kernels - counts.graph_kernels + tracing.dropped;
    if (launched > explained)
        tracing_lose(host, launched - explained);
    if (tracing.has_declined)
        host->log(host, PMTAP_E_FULL, "CUPTI ran out of buffers; raise nvidia.buffer_size");
    else if (launched > explained)
        host->log(host, PMTAP_E_BUSY,
                  counts.kernels
                      ? "some kernels were launched but not recorded: another profiler in "
                        "the process, such as the framework's own, may have taken over"
                      : "no kernel was recorded, though some were launched: another "
                        "profiler in the process may have taken CUPTI's buffers, or "
                        "this CUPTI may not support the device");
    else if (!counts.kernels)
        host->log(host, PMTAP_E_ABSENT,
                  "no kernel was recorded: this process may have launched none, or only before its "
                  "first region, outside the schedule's active steps or in a forked child; or CUDA "
                  "saw no device (see `pmtap doctor`)");
    tracing_tell_of_orphans(host, "nvidia", counts.orphans);
}

/* CUPTI is never finalised: the program may still be launching. */
void tracing_close(void)
{
    lock(&tracing.flushing);
    lock(&tracing.switching);
    if (!tracing.is_exiting) {
        launches_follow(PMTAP_PHASE_IDLE);
        counters_close();
        switch_activities(false);
    }
    if (tracing.has_launched) {
        cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        count_dropped();
    }
    if (tracing.has_begun)
        account_for_kernels();
    else
        launches_unsubscribe();
    tracing.is_exiting = true;
    unlock(&tracing.switching);
    unlock(&tracing.flushing);
}

/* CUPTI's threads are gone, so a flush here would hang. */
void tracing_forked(void)
{
    tracing.is_forked = true;
    launches_ignore();
}

bool tracing_wants_region_ends(void)
{
    return counters_mode() == COUNTERS_REGION;
}

void tracing_region_end(uint64_t token)
{
    launches_deafen();
    counters_end_region(token);
    launches_listen();
}
