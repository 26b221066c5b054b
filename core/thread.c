#include "thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "call.h"
#include "counters.h"
#include "keeper.h"
#include "region.h"
#include "timeline.h"
#include "tree.h"

/* The C library makes four rounds of destructors. Those of the application may still record in
 * the first two, and sanitizers need the last. */
enum { RETIRING_ROUND = 3 };

static struct {
    pthread_key_t key;
    bool has_key;
    uint32_t attached, limit;
} threads;

static void watch_for_exit(void)
{
    if (threads.has_key)
        pthread_setspecific(threads.key, &threads);
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    if (++pmtap_local.exit_rounds < RETIRING_ROUND) {
        watch_for_exit();
        return;
    }
    struct pmtap_call call;
    if (pmtap_call_enter(&call, pmtap_local.is_pmtaps_own ? PMTAP_CALL_BY_BACKEND : 0)) {
        if (call.thread)
            pmtap_thread_retire(call.thread);
        call.thread = NULL;
        pmtap_call_leave(&call);
    }
    /* Also if a signal handler has ended the thread in the middle of a call. */
    if (pmtap_acquire(&pmtap_gate.epoch) && pmtap_thread_id() == (uint32_t)getpid())
        pmtap_keeper_start();
    pmtap_local.has_exited = true;
}

void pmtap_threads_start(uint32_t max_threads)
{
    threads.attached = 0;
    threads.limit = max_threads;
    threads.has_key = threads.has_key || pthread_key_create(&threads.key, on_thread_exit) == 0;
    watch_for_exit();
}

void pmtap_threads_stop(void)
{
    if (threads.has_key)
        pthread_key_delete(threads.key);
}

static bool claim(struct pmtap_thread *thread)
{
    uint32_t is_taken = pmtap_load(&thread->is_taken);
    return !is_taken && pmtap_swap_if(&thread->is_taken, &is_taken, true);
}

/* A fresh slot keeps threads apart in the report, but a used one has its paths already. The caller
 * is within the limit, so there is a slot. */
static uint32_t find_free_slot(const struct pmtap_arena *arena)
{
    bool prefers_fresh = pmtap_load(&arena->header->paths_used) < arena->sizes.paths / 2;
    for (uint32_t slot;; prefers_fresh = true) {
        if (prefers_fresh &&
            pmtap_take(&arena->header->threads_used, 1, arena->sizes.threads, &slot) &&
            claim(&arena->threads[slot]))
            return slot;
        for (slot = 0; slot < pmtap_thread_end(arena); slot++) {
            if (claim(&arena->threads[slot]))
                return slot;
        }
    }
}

/* A program may name a thread at any time, so this is done at both ends of its life. */
static void copy_name(struct pmtap_thread *thread)
{
    char name[sizeof thread->name] = "";
    prctl(PR_GET_NAME, name);
    for (size_t i = 0; i < sizeof name; i++)
        pmtap_store(&thread->name[i], name[i]);
}

struct pmtap_thread *pmtap_thread_attach(void)
{
    struct pmtap_local *local = &pmtap_local;
    if (local->generation != pmtap_recorder.generation) {
        local->has_inherited_regions = local->generation != 0;
        local->generation = pmtap_recorder.generation;
        local->thread = NULL;
        local->was_refused = false;
    }
    uint32_t unused_rank;
    if (local->was_refused || local->has_exited)
        return NULL;
    if (!local->is_pmtaps_own && !pmtap_take(&threads.attached, 1, threads.limit, &unused_rank)) {
        local->was_refused = true;
        pmtap_count_loss(NULL, PMTAP_LOSS_THREADS, 1);
        return NULL;
    }
    uint32_t slot = find_free_slot(&pmtap_recorder.arena);
    struct pmtap_thread *thread = &pmtap_recorder.arena.threads[slot];
    if (!thread->users) {
        thread->index = slot;
        pmtap_tree_plant(thread);
    }
    pmtap_timeline_join(thread);
    pmtap_store(&thread->tid, pmtap_thread_id());
    copy_name(thread);
    pmtap_bump(&thread->users, 1);
    watch_for_exit();
    return local->thread = thread;
}

void pmtap_thread_stop_measuring(struct pmtap_thread *thread)
{
    pmtap_regions_abandon(thread);
    pmtap_counters_close(thread);
}

void pmtap_thread_retire(struct pmtap_thread *thread)
{
    pmtap_thread_stop_measuring(thread);
    pmtap_timeline_part(thread);
    pmtap_tree_retire(thread);
    copy_name(thread);
    pmtap_local.thread = NULL;
    pmtap_local.has_exited = true;
    pmtap_release(&thread->is_taken, false);
    if (!pmtap_local.is_pmtaps_own)
        pmtap_fetch_add(&threads.attached, UINT32_MAX);
}

void pmtap_thread_make_own(void)
{
    pmtap_local.is_pmtaps_own = true;
    pmtap_callbacks_begin();
}

uint32_t pmtap_threads_attached(void)
{
    return pmtap_load(&threads.attached);
}
