#include "check/call.h"

#include "check/heap.h"
#include "clock.h"
#include "reader/memory.h"

#include <stdlib.h>

/* A loaded machine or a cold cache slows a few calls, but not one in three. */
enum { FEWEST_CALLS = 8, SLOW_ONE_IN = 3 };

/* Observing the process takes over a hundred system calls. */
enum { OBSERVED_EDGES = 3 };

static const struct budget {
    uint64_t microseconds; /* 0: no limit */
    const char *occasion;
} budgets[CALLBACKS] = {
    [IN_THREAD_READ] = {100, "at each edge of each region"},
    [IN_REGION_BEGIN] = {100, "at the begin of each region"},
    [IN_REGION_END] = {100, "at the end of each region"},
    [IN_THREAD_STEP] = {10000, "at each step"},
    [IN_THREAD_OPEN] = {100000, "in each new thread"},
    [IN_THREAD_CLOSE] = {100000, "as each thread ends"},
};

static struct timing {
    uint64_t calls, slow_calls, slow_ns;
} timings[CALLBACKS];

static bool do_overlap;
static PMTAP_THREAD_LOCAL enum callback current;
static PMTAP_THREAD_LOCAL struct lane *lane;

enum callback call_current(void)
{
    return current;
}

void calls_overlap(bool is_so)
{
    pmtap_store(&do_overlap, is_so);
}

void calls_part_from_parent(void)
{
    lane = NULL;
    manners_capture_stdout();
}

static void move_to(enum callback callback)
{
    if (!lane)
        lane = &ledger->trial.lanes[pmtap_fetch_add(&ledger->trial.lane_count, 1) % LANE_LIMIT];
    current = callback;
    pmtap_store(&lane->since_ns, pmtap_now_ns());
    pmtap_release(&lane->callback, callback);
    heap_watch(callback);
}

static uint64_t plugins_clock_ns(void)
{
    return pmtap_now_ns() - heap_cost_ns();
}

void call_enter(struct call *call, enum callback callback)
{
    call->callback = callback;
    bool is_at_edge = callback >= IN_THREAD_READ && callback <= IN_REGION_END;
    call->is_observed = !pmtap_load(&do_overlap) &&
                        (!is_at_edge || pmtap_load(&timings[callback].calls) < OBSERVED_EDGES);
    if (call->is_observed)
        manners_observe(&call->manners);
    move_to(callback);
    call->began_ns = plugins_clock_ns();
}

static void add_time(enum callback callback, uint64_t ns)
{
    struct timing *timing = &timings[callback];
    pmtap_fetch_add(&timing->calls, 1);
    if (!budgets[callback].microseconds || ns <= 1000 * budgets[callback].microseconds)
        return;
    pmtap_fetch_add(&timing->slow_calls, 1);
    pmtap_fetch_add(&timing->slow_ns, ns);
}

void call_leave(const struct call *call)
{
    add_time(call->callback, plugins_clock_ns() - call->began_ns);
    move_to(IN_NOTHING);
    if (call->is_observed)
        manners_expect_same(&call->manners, call->callback);
}

void calls_judge_speed(void)
{
    for (enum callback callback = 0; callback < CALLBACKS; callback++) {
        const struct timing *timing = &timings[callback];
        if (timing->calls >= FEWEST_CALLS && SLOW_ONE_IN * timing->slow_calls >= timing->calls)
            breach(FAULT, "slow", callback,
                   "%llu of %llu calls took %llu us on average, and the limit is %llu us, because "
                   "the application waits for it %s; move what is slow to start or poll",
                   (unsigned long long)timing->slow_calls, (unsigned long long)timing->calls,
                   (unsigned long long)(timing->slow_ns / timing->slow_calls / 1000),
                   (unsigned long long)budgets[callback].microseconds, budgets[callback].occasion);
    }
}

static void note_death(void)
{
    pmtap_store(&ledger->trial.died_in, current);
    pmtap_store(&ledger->trial.has_died_in_thread, true);
}

static void on_crash(int number)
{
    note_death();
    raise(number);
}

void calls_watch_for_death(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &action, NULL);
    atexit(note_death);
}
