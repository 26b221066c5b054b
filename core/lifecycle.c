#include "lifecycle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arena_file.h"
#include "backends.h"
#include "call.h"
#include "entry.h"
#include "floats.h"
#include "keeper.h"
#include "message.h"
#include "owner.h"
#include "settings.h"
#include "startup.h"
#include "thread.h"
#include "timeline.h"
#include "writer.h"

/* A backend may take seconds to open. A thread that it waits for must not wait for ever. */
#define PATIENCE_NS (20 * PMTAP_SECOND)

/* Unlike the gate, this survives a fork: it is how a child knows that its parent recorded. */
static enum { UNSTARTED, STARTING, STARTED, FINISHED } lineage;

/* Set while this thread holds the lock or is inside fork(), where no handler may take it. */
static PMTAP_THREAD_LOCAL uint8_t lock_bars;

static bool has_mapped_arena; /* and not the caller's memory, which a child inherits */
static PMTAP_THREAD_LOCAL void *arena_for_child;

struct guard {
    uint64_t epoch, saved_floats;
    int saved_errno, cancel_state;
};

static void raise_guard(struct guard *guard)
{
    guard->epoch = pmtap_is_inside_call() ? pmtap_load(&pmtap_local.epoch) : PMTAP_EPOCH_GENERAL;
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    guard->saved_errno = errno;
    guard->saved_floats = pmtap_floats_borrow();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

static void drop_guard(const struct guard *guard)
{
    pmtap_floats_return(guard->saved_floats);
    errno = guard->saved_errno;
    pmtap_set_epoch(guard->epoch);
    pthread_setcancelstate(guard->cancel_state, NULL);
}

/* One thread at a time starts, ends, or uses the catalog from before the start. */
static bool lock(struct guard *guard)
{
    static bool is_out_of_patience;
    if (lock_bars)
        return false;
    raise_guard(guard);
    lock_bars++;
    pmtap_gate_arm();
    if (pmtap_lock(&pmtap_gate.lifecycle_lock, pmtap_load(&is_out_of_patience) ? 0 : PATIENCE_NS))
        return true;
    pmtap_store(&is_out_of_patience, true);
    lock_bars--;
    drop_guard(guard);
    return false;
}

static void unlock(const struct guard *guard)
{
    pmtap_unlock(&pmtap_gate.lifecycle_lock);
    lock_bars--;
    drop_guard(guard);
}

static bool is_recording(void)
{
    return pmtap_acquire(&pmtap_gate.epoch);
}

/* A child that is forked in a signal handler may return into the call that was interrupted. That
 * call then ends on a private copy of the arena. The fast path reads it before it looks busy. */
static void before_fork(void)
{
    int saved_errno = errno;
    lock_bars++;
    arena_for_child = NULL;
    if (has_mapped_arena && is_recording() && !pmtap_local.is_pmtaps_own &&
        (pmtap_is_inside_call() || pmtap_seems_in_signal_handler()))
        arena_for_child = pmtap_arena_copy(&pmtap_recorder.arena);
    errno = saved_errno;
}

static void on_fork_in_parent(void)
{
    if (arena_for_child)
        munmap(arena_for_child, pmtap_recorder.arena.size);
    lock_bars--;
}

static void on_fork_in_child(void)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    int saved_errno = errno;
    if (arena_for_child)
        mremap(arena_for_child, arena->size, arena->size, MREMAP_MAYMOVE | MREMAP_FIXED,
               arena->header);
    else if (is_recording() && !pmtap_gate_arm() && arena->header->is_locked)
        munmap(arena->header, arena->size);
    memset(&pmtap_gate, 0, offsetof(struct pmtap_gate, schedule_lock) + sizeof(uint32_t));
    pmtap_gate.ran_fork_handlers = true;
    pmtap_backends_forked();
    lock_bars--;
    errno = saved_errno;
}

/* Only callbacks that may run on this thread need it to look like a backend's. */
static bool have_backends(enum pmtap_job job, bool admits_callbacks)
{
    if (admits_callbacks)
        pmtap_callbacks_begin();
    bool is_done = pmtap_backends_do(job, pmtap_now_ns() + pmtap_settings.io_timeout / 2);
    pmtap_callbacks_end();
    return is_done;
}

/* Vendor libraries shut down in exit handlers that they registered before this one. The end itself
 * comes later, so that the application's own handlers and destructors are recorded. */
static void on_exit_begun(void)
{
    struct pmtap_call call;
    bool holds_data = false;
    PMTAP_EACH_PLUGIN (plugin)
        holds_data |= plugin->is_open && plugin->table.flush;
    if (holds_data && pmtap_call_enter(&call, 0)) {
        have_backends(PMTAP_JOB_FLUSH, true);
        pmtap_call_leave(&call);
    }
}

static void settle(enum pmtap_outcome outcome)
{
    pmtap_store(&lineage, outcome == PMTAP_STARTED   ? STARTED
                          : outcome == PMTAP_REFUSED ? UNSTARTED
                                                     : FINISHED);
    pmtap_release(&pmtap_gate.is_decided, true);
    pmtap_owner_set_off(outcome != PMTAP_STARTED);
}

static int start_first(const char *config_path, const pmtap_setup *setup)
{
    int status;
    /* Other threads' calls now wait for the outcome, instead of passing by. */
    pmtap_release(&pmtap_gate.is_decided, false);
    pmtap_store(&lineage, STARTING);
    pmtap_owner_pin();
    enum pmtap_outcome outcome = pmtap_startup(config_path, setup, &status);
    if (outcome == PMTAP_STARTED) {
        has_mapped_arena = !setup->memory;
        pthread_atfork(before_fork, on_fork_in_parent, on_fork_in_child);
        atexit(on_exit_begun);
    }
    settle(outcome);
    return status;
}

/* A child that was forked during a start-up has half a recorder, and does without. */
static void decide(void)
{
    if (pmtap_gate.is_decided)
        return;
    if (lineage == STARTED) {
        pmtap_store(&lineage, STARTING);
        settle(pmtap_startup_child());
    } else if (lineage != UNSTARTED) {
        static const char line[] =
            "pmtap: a child that was forked during start-up is not recorded\n";
        if (lineage == STARTING)
            pmtap_write_stderr(line, sizeof line - 1);
        settle(PMTAP_FAILED);
    } else if (pmtap_variable("PMTAP_CONFIG") || pmtap_variable("PMTAP_OUTPUT")) {
        start_first(NULL, &(pmtap_setup){0});
    } else {
        settle(PMTAP_REFUSED);
    }
}

void pmtap_start_if_asked(void)
{
    struct guard guard;
    if (pmtap_acquire(&pmtap_gate.is_decided) || !lock(&guard))
        return;
    decide();
    unlock(&guard);
}

int pmtap_entry_init(const char *config_path, const pmtap_setup *given)
{
    struct guard guard;
    pmtap_setup setup = {0};
    if (given)
        memcpy(&setup, given, pmtap_min(given->size, sizeof setup));
    if (given && (given->size < offsetof(pmtap_setup, memory) || given->size % sizeof(void *)))
        return PMTAP_E_CONFIG;
    for (size_t byte = sizeof setup; given && byte < given->size; byte++) {
        if (((const char *)given)[byte])
            return PMTAP_E_UNSUPPORTED;
    }
    if (pmtap_is_inside_call() || !lock(&guard))
        return PMTAP_E_BUSY;
    int status;
    if (lineage == UNSTARTED) {
        status = start_first(config_path, &setup);
    } else {
        decide();
        status = is_recording() ? PMTAP_E_BUSY : PMTAP_E_GONE;
    }
    unlock(&guard);
    return status;
}

/* A handle made in a constructor must not start recording ahead of pmtap_init. Only a catalog that
 * is full does that, since the start brings a larger one. */
pmtap_id pmtap_entry_region(const char *name, size_t length)
{
    struct guard guard;
    struct pmtap_call call;
    pmtap_id id = 0;
    if (!name)
        return 0;
    if (!is_recording() && !pmtap_is_inside_call() && lock(&guard)) {
        if (lineage == UNSTARTED)
            id = pmtap_catalog_name(name, length);
        unlock(&guard);
    }
    if (id > PMTAP_OTHER_ID)
        return id;
    if (pmtap_call_enter(&call, PMTAP_CALL_STARTS)) {
        id = pmtap_call_name(&call, name, length);
        pmtap_call_leave(&call);
    } else if (is_recording()) {
        id = pmtap_catalog_name(name, length); /* in a signal handler, where that is safe */
    }
    return id;
}

int pmtap_entry_flush(void)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, 0))
        return is_recording() ? PMTAP_E_BUSY : PMTAP_OK;
    uint64_t deadline_ns = pmtap_now_ns() + pmtap_settings.io_timeout;
    bool has_all = have_backends(PMTAP_JOB_FLUSH, true);
    int status = pmtap_writer_flush(deadline_ns);
    pmtap_messages_catch_up();
    pmtap_call_leave(&call);
    return status || has_all ? status : PMTAP_E_BUSY;
}

/* After exit() in a signal handler, this thread's slot may be in mid-change, and is left alone. */
static int finish(bool is_interrupting)
{
    struct pmtap_thread *thread = is_interrupting ? NULL : pmtap_own_thread();
    uint64_t deadline_ns = pmtap_now_ns() + pmtap_settings.io_timeout;
    if (thread) {
        pmtap_timeline_keep_up(thread);
        pmtap_thread_stop_measuring(thread);
    }
    have_backends(PMTAP_JOB_CLOSE, !is_interrupting);
    if (!is_interrupting && (thread = pmtap_own_thread()))
        pmtap_thread_retire(thread);
    pmtap_gate_close();
    pmtap_recorder.arena.header->end_ticks = pmtap_ticks();
    int status = pmtap_writer_close(deadline_ns);
    pmtap_messages_catch_up();
    pmtap_keeper_stop();
    return status;
}

int pmtap_entry_finalize(void)
{
    struct guard guard;
    bool is_interrupting = pmtap_is_inside_call();
    /* The child of vfork shares its parent's recorder. */
    if (is_recording() ? pmtap_recorder.arena.header->pid != (uint64_t)getpid() : is_interrupting)
        return PMTAP_OK;
    if (pmtap_local.is_pmtaps_own || !lock(&guard))
        return PMTAP_E_BUSY;
    pmtap_store(&lineage, FINISHED);
    int status = is_recording() ? finish(is_interrupting) : PMTAP_OK;
    settle(PMTAP_FAILED);
    unlock(&guard);
    return status;
}

/* The lowest priority that a program may use, so it runs after the application's destructors. */
__attribute__((destructor(101))) static void on_exit_ending(void)
{
    __typeof__(lineage) expected = UNSTARTED;
    if (!pmtap_swap_if(&lineage, &expected, FINISHED))
        pmtap_entry_finalize();
    /* If the first event came during dlclose, it was too late to pin this copy. */
    if (!is_recording())
        pmtap_threads_stop();
}
