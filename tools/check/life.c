#include "check/life.h"

#include "check/call.h"
#include "check/descriptors.h"
#include "check/heap.h"
#include "check/host.h"
#include "check/load.h"
#include "check/measured.h"
#include "check/records.h"
#include "clock.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CROWD = 4, WAVES = 2, AWAITED_POLLS = 2, FEWEST_POLLS = 3 };

#define LONGEST_WAIT_NS (250 * PMTAP_MILLISECOND)
#define SLOW_OPEN_NS PMTAP_SECOND

static struct {
    struct descriptors before_open;
    struct actor worker;
    uint32_t state, polls, overdue_polls;
    uint64_t deadline_ns;
} life;

void *life_self(void)
{
    return pmtap_plugins.all[0].self;
}

pmtap_phase life_phase(void)
{
    return (pmtap_phase){sizeof(pmtap_phase), pmtap_load(&life.state), host_step()};
}

static void enter_phase(uint32_t state)
{
    pmtap_store(&life.state, state);
    pmtap_phase phase = life_phase();
    if (backend->phase)
        CALL(IN_PHASE, backend->phase(life_self(), &phase));
}

/* The backend's own thread ------------------------------------------------------------------ */

static void poll_once(void *unused)
{
    (void)unused;
    uint64_t now_ns = pmtap_now_ns();
    if (!life.deadline_ns)
        return;
    CALL(IN_POLL, life.deadline_ns = backend->poll(life_self(), now_ns));
    life.polls++;
    life.overdue_polls += life.deadline_ns && life.deadline_ns <= now_ns;
}

static void start(void *unused)
{
    manners_give_thread_to_plugin();
    if (backend->flags & PMTAP_BACKEND_OWN_DESCRIPTORS && !pmtap_unshare_descriptors()) {
        remark(UNCHECKED, "poll: this system denies its thread a descriptor table of its own");
        life.deadline_ns = 0;
    }
    if (backend->start)
        CALL(IN_START, backend->start(life_self()));
    poll_once(unused);
}

static void poll_when_due(void *unused)
{
    uint64_t wait_ns = pmtap_elapsed(pmtap_now_ns(), life.deadline_ns);
    if (!life.deadline_ns || wait_ns > LONGEST_WAIT_NS)
        return;
    usleep((useconds_t)(wait_ns / 1000 + 1));
    poll_once(unused);
}

static void flush(void *unused)
{
    poll_once(unused);
    if (backend->flush)
        CALL(IN_FLUSH, backend->flush(life_self()));
}

static void close_backend(void *unused)
{
    (void)unused;
    if (backend->close)
        CALL(IN_CLOSE, backend->close(life_self()));
}

/* The stages of a life ---------------------------------------------------------------------- */

/* Takes out of the table what the last open declined. */
static void leave_out(int declined)
{
    static pmtap_backend whole;
    pmtap_backend *table = &pmtap_plugins.all[0].table;
    *table = whole = whole.size ? whole : *table;
    if (declined & PMTAP_OPEN_NO_THREAD) {
        table->start = table->flush = table->close = NULL;
        table->poll = NULL;
    }
    if (declined & PMTAP_OPEN_NO_EDGES) {
        table->thread_step = NULL;
        table->region_edge = NULL;
    }
}

static bool open_backend(void)
{
    int status = PMTAP_OK;
    struct said before = host_heard();
    uint64_t began_ns = pmtap_thread_cpu_ns();
    pmtap_plugins.all[0].self = NULL;
    descriptors_list(&life.before_open);
    if (backend->open)
        CALL(IN_OPEN, status = backend->open(host, &pmtap_plugins.all[0].self));
    uint64_t used_ns = pmtap_thread_cpu_ns() - began_ns;
    if (used_ns > SLOW_OPEN_NS)
        breach(NOTE, "slow", IN_OPEN, "it computes for %.1f s, while the application waits",
               (double)used_ns / PMTAP_SECOND);
    host_expect_reason(before, IN_OPEN, status);
    leave_out(status < 0 ? 0 : status);
    if (status < 0)
        descriptors_expect_closed(&life.before_open, IN_OPEN,
                                  "close it before failing, because close is not called then");
    else
        descriptors_expect_close_on_exec(&life.before_open, IN_OPEN);
    return status >= 0;
}

static void begin_recording(void)
{
    life.deadline_ns = backend->poll != NULL;
    life.polls = life.overdue_polls = 0;
    host_admit_records();
    enter_phase(PMTAP_PHASE_ACTIVE);
    actor_start(&life.worker, NULL);
    actor_do(&life.worker, start);
}

static void take_steps(struct measured *thread)
{
    static const uint32_t states[] = {PMTAP_PHASE_IDLE, PMTAP_PHASE_WARMUP, PMTAP_PHASE_ACTIVE};
    actor_do(&thread->actor, measured_work_briefly);
    for (size_t i = 0; i < sizeof states / sizeof *states; i++) {
        host_take_step();
        enter_phase(states[i]);
        actor_do(&thread->actor, measured_work_briefly);
    }
    actor_do(&life.worker, flush);
    if (backend->bytes_read)
        CALL(IN_BYTES_READ, backend->bytes_read(life_self()));
}

/* Threads come, work beside each other and beside phase, poll and flush, and go. */
static void pass_crowd(void)
{
    struct measured crowd[CROWD];
    for (int i = 0; i < CROWD; i++)
        measured_come(&crowd[i]);
    calls_overlap(true);
    for (int i = 0; i < CROWD; i++)
        actor_ask(&crowd[i].actor, measured_work_long);
    actor_ask(&life.worker, flush);
    enter_phase(PMTAP_PHASE_IDLE);
    host_take_step();
    enter_phase(PMTAP_PHASE_ACTIVE);
    actor_await(&life.worker);
    for (int i = 0; i < CROWD; i++)
        actor_await(&crowd[i].actor);
    calls_overlap(false);
    for (int i = 0; i < CROWD; i++)
        measured_go(&crowd[i]);
}

/* By now, whatever the threads share has been opened. */
static void pass_single_thread(void)
{
    struct descriptors before;
    struct measured thread;
    descriptors_list(&before);
    measured_come(&thread);
    descriptors_expect_close_on_exec(&before, IN_THREAD_OPEN);
    actor_do(&thread.actor, measured_work_briefly);
    measured_go(&thread);
    descriptors_expect_closed(&before, IN_THREAD_CLOSE, "close there what thread_open opened");
}

/* A leak that was found in one callback is still there after the next. */
static void expect_all_closed(enum callback callback, const char *cure)
{
    if (!has_breach(FAULT, "descriptor", IN_THREAD_CLOSE))
        descriptors_expect_closed(&life.before_open, callback, cure);
}

static void end_recording(struct measured *survivor)
{
    actor_do(&life.worker, flush);
    actor_do(&life.worker, close_backend);
    actor_stop(&life.worker);
    actor_do(&survivor->actor, measured_work_briefly);
    measured_go(survivor);
    expect_all_closed(IN_CLOSE,
                      backend->flags & PMTAP_BACKEND_OWN_DESCRIPTORS
                          ? "close cannot reach the application's table, so open it in start"
                          : "close it there");
}

static void live_briefly(void)
{
    struct measured thread;
    begin_recording();
    measured_come(&thread);
    take_steps(&thread);
    pass_single_thread();
    end_recording(&thread);
}

static _Noreturn void be_child(void)
{
    snprintf(ledger->trial.circumstance, sizeof ledger->trial.circumstance, "in a forked child");
    heap_confirm(" in a forked child");
    if (backend->forked)
        CALL(IN_FORKED, backend->forked(life_self()));
    expect_all_closed(IN_FORKED, "close it there, or the child keeps the parent's device busy");
    host_forget();
    if (backend->flags & PMTAP_BACKEND_FORK_REOPEN && open_backend())
        live_briefly();
    ledger->trial.has_finished = true;
    _exit(EXIT_SUCCESS);
}

static void pass_fork(void)
{
    struct call call;
    int status = 0;
    call_enter(&call, IN_FORK_HANDLERS);
    pid_t child = trial_fork();
    if (child == 0)
        calls_part_from_parent();
    call_leave(&call);
    if (child == 0)
        be_child();
    if (child < 0) {
        remark(UNCHECKED, "fork: %s", strerror(errno));
        return;
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    trial_judge_end(status);
    ledger->trial.circumstance[0] = '\0';
    for (struct lane *lane = ledger->trial.lanes; lane < ledger->trial.lanes + LANE_LIMIT; lane++)
        pmtap_release(&lane->callback, IN_NOTHING);
}

static void live_fully(void)
{
    struct measured thread;
    begin_recording();
    measured_come(&thread);
    take_steps(&thread);
    pass_single_thread();
    for (int wave = 0; wave < WAVES; wave++)
        pass_crowd();
    for (int i = 0; i < AWAITED_POLLS; i++)
        actor_do(&life.worker, poll_when_due);
    pass_fork();
    end_recording(&thread);
    if (life.polls >= FEWEST_POLLS && life.overdue_polls == life.polls)
        breach(FAULT, "slow", IN_POLL,
               "each deadline that it returns has passed, so its thread never rests; return "
               "now_ns plus the interval");
    calls_judge_speed();
    records_tell_gaps();
    measured_tell_gaps();
}

void life_live(enum situation situation)
{
    if (!open_backend()) {
        if (situation == ORDINARY)
            remark(UNCHECKED, "all that follows open (samples, activities, threads, fork and "
                              "close), because it does not open here");
        return;
    }
    if (situation == ORDINARY) {
        ledger->has_opened = true;
        live_fully();
    } else if (situation == CANCELLED) {
        close_backend(NULL);
        expect_all_closed(IN_CLOSE, "close it there");
    } else {
        live_briefly();
    }
}
