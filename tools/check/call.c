#include "check/call.h"

#include "check/heap.h"
#include "clock.h"
#include "reader/memory.h"

#include <stdlib.h>

/* Only the fastest of several calls is judged, which a loaded machine does not slow. */
enum { FEWEST_CALLS = 8 };

/* Observing the process takes over a hundred system calls. */
enum { OBSERVED_EDGES = 3 };

static const struct budget {
    enum callback callback;
    uint64_t microseconds;
    const char *occasion;
} budgets[] = {
    {IN_THREAD_READ, 100, "at each edge of each region"},
    {IN_REGION_BEGIN, 100, "at the begin of each region"},
    {IN_REGION_END, 100, "at the end of each region"},
    {IN_THREAD_STEP, 10000, "at each step"},
    {IN_THREAD_OPEN, 100000, "in each new thread"},
    {IN_THREAD_CLOSE, 100000, "as each thread ends"},
};

static struct timing {
    uint64_t calls, least_ns;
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

static void add_time(struct timing *timing, uint64_t ns)
{
    uint64_t least_ns = pmtap_load(&timing->least_ns);
    while ((!least_ns || ns < least_ns) && !pmtap_swap_if(&timing->least_ns, &least_ns, ns))
        continue;
    pmtap_fetch_add(&timing->calls, 1);
}

void call_leave(const struct call *call)
{
    add_time(&timings[call->callback], pmtap_max(plugins_clock_ns() - call->began_ns, 1));
    move_to(IN_NOTHING);
    if (call->is_observed)
        manners_expect_same(&call->manners, call->callback);
}

void calls_judge_speed(void)
{
    for (const struct budget *budget = budgets; budget < budgets + COUNT_OF(budgets); budget++) {
        const struct timing *timing = &timings[budget->callback];
        if (timing->calls >= FEWEST_CALLS && timing->least_ns > 1000 * budget->microseconds)
            breach(FAULT, "slow", budget->callback,
                   "the fastest of %llu calls took %llu us, and the limit is %llu us, because "
                   "the application waits for it %s; move what is slow to start or poll",
                   (unsigned long long)timing->calls, (unsigned long long)timing->least_ns / 1000,
                   (unsigned long long)budget->microseconds, budget->occasion);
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
