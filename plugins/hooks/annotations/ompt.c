/* An OpenMP runtime loads this through OMP_TOOL_LIBRARIES. The numbers are OpenMP 5's.
 *
 * LLVM's runtime tells a worker that a parallel region has ended only when the next one starts.
 * A worker's region therefore ends as it reaches the last barrier, and the master, which knows
 * when that barrier opens, counts how long the workers stood there. */
#include "hook.h"
#include "ompt_places.h"
#include "ranges.h"
#include "slots.h"

#include <time.h>

#define TEAM_LIMIT 1024

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
};
enum { SET_ALWAYS = 5, SCOPE_BEGIN = 1 };
enum { BARRIER_IMPLICIT = 2, TASKWAIT = 5, REDUCTION = 7, BARRIER_PARALLEL = 9 };

/* Taking a free lock is quicker than this, and not worth making the critical section longer. */
enum { LEAST_LOCK_WAIT_NS = 1000 };

/* The word that the runtime keeps for a task has these bits, and above them its team's. */
enum { WORKING = 1, WAITING = 2, JOINED = 4, LENT_TO_TASKS = 8, STATE_BITS = 4 };

typedef hook_function (*lookup_function)(const char *name);

struct tool {
    int (*initialize)(lookup_function lookup, int device, uint64_t *tool_data);
    void (*finalize)(uint64_t *tool_data);
    uint64_t tool_data;
};

/* The word of a parallel region is its team's place plus 1, or 0 if it has none. */
static struct team {
    _Alignas(64) uint64_t handle;
    pmtap_path outside, inside;
    pmtap_id region;
    _Atomic uint64_t joined_count;
    _Atomic uint64_t idle_ns; /* the ends of the workers' waits, less their starts */
} teams[TEAM_LIMIT];

const char hook_name[] = "ompt";

static _Atomic uint64_t team_turns[TEAM_LIMIT];
static struct slots team_slots = {.limit = TEAM_LIMIT, .turns = team_turns};
static THREAD_LOCAL uint64_t lock_wanted_ns;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static struct team *team_of(uint64_t task)
{
    return &teams[(task >> STATE_BITS) - 1];
}

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *parallel,
                              unsigned wanted, int flags, const void *code)
{
    (void)task, (void)frame, (void)wanted, (void)flags;
    pmtap_id region = place_region(code);
    pmtap_path outside = pmtap_context();
    range_push_in(NULL, 0, region);
    uint64_t handle = slots_take(&team_slots);
    *parallel = handle ? slots_place(handle) + 1 : 0;
    if (handle)
        teams[*parallel - 1] = (struct team){handle, outside, pmtap_context(), region, 0, 0};
    else
        WARN_ONCE("over " QUOTED(TEAM_LIMIT) " parallel regions are open; the workers of further "
                                             "ones are not recorded");
}

static void on_parallel_end(const uint64_t *parallel, uint64_t *task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    if (*parallel) {
        struct team *team = &teams[*parallel - 1];
        if (team->joined_count)
            pmtap_count("omp idle seconds",
                        (double)(int64_t)(team->idle_ns + team->joined_count * now_ns()) * 1e-9);
        slots_free(&team_slots, team->handle);
    }
    range_pop(NULL);
}

static void on_implicit_task(int endpoint, const uint64_t *parallel, uint64_t *task, unsigned size,
                             unsigned index, int flags)
{
    (void)size, (void)flags;
    if (endpoint != SCOPE_BEGIN) {
        if (task && *task & WORKING)
            range_pop(NULL);
        return;
    }
    *task = 0;
    if (index && parallel && *parallel) {
        *task = *parallel << STATE_BITS | WORKING;
        range_push_in(NULL, team_of(*task)->outside, team_of(*task)->region);
    }
}

static void join(uint64_t *task)
{
    range_pop(NULL);
    *task ^= WORKING | JOINED;
    team_of(*task)->idle_ns -= now_ns();
    team_of(*task)->joined_count++;
}

static void on_wait(int kind, int endpoint, uint64_t *parallel, uint64_t *task, const void *code)
{
    (void)parallel;
    if (!task || (kind >= TASKWAIT && kind <= REDUCTION))
        return;
    /* Before OpenMP 5.1, only the lack of an address tells the last barrier from a loop's. */
    bool is_last = kind == BARRIER_PARALLEL || (kind == BARRIER_IMPLICIT && !code);
    if (endpoint != SCOPE_BEGIN) {
        if (*task & WAITING)
            range_pop(NULL);
        *task &= ~(uint64_t)WAITING;
    } else if (is_last && *task & WORKING) {
        join(task);
    } else if (!(*task & JOINED)) {
        *task |= WAITING;
        range_push(NULL, "omp barrier");
    }
}

/* Tasks that a thread runs at a barrier are work, and not waiting. */
static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
    (void)status;
    if (next && *next & LENT_TO_TASKS) {
        *next ^= LENT_TO_TASKS;
        range_pop(NULL);
        if (*next & JOINED)
            team_of(*next)->idle_ns -= now_ns();
    } else if (next && prior && *prior & (WAITING | JOINED) && !(*prior & LENT_TO_TASKS)) {
        *prior |= LENT_TO_TASKS;
        if (*prior & JOINED)
            team_of(*prior)->idle_ns += now_ns();
        range_push_in(NULL, *prior & JOINED ? team_of(*prior)->inside : 0,
                      pmtap_region("omp task"));
    }
}

static void on_lock_wanted(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                           const void *code)
{
    (void)kind, (void)hint, (void)implementation, (void)lock, (void)code;
    lock_wanted_ns = now_ns();
}

static void on_lock_taken(int kind, uint64_t lock, const void *code)
{
    (void)kind, (void)lock, (void)code;
    uint64_t waited_ns = lock_wanted_ns ? now_ns() - lock_wanted_ns : 0;
    lock_wanted_ns = 0;
    if (waited_ns >= LEAST_LOCK_WAIT_NS)
        pmtap_count("omp lock wait seconds", (double)waited_ns * 1e-9);
}

static int initialize(lookup_function lookup, int device, uint64_t *tool_data)
{
    static const hook_function callbacks[] = {
        [ON_PARALLEL_BEGIN] = (hook_function)on_parallel_begin,
        [ON_PARALLEL_END] = (hook_function)on_parallel_end,
        [ON_TASK_SCHEDULE] = (hook_function)on_task_schedule,
        [ON_IMPLICIT_TASK] = (hook_function)on_implicit_task,
        [ON_SYNC_REGION_WAIT] = (hook_function)on_wait,
        [ON_MUTEX_ACQUIRE] = (hook_function)on_lock_wanted,
        [ON_MUTEX_ACQUIRED] = (hook_function)on_lock_taken,
    };
    (void)device, (void)tool_data;
    int (*set)(int, hook_function) = (int (*)(int, hook_function))lookup("ompt_set_callback");
    for (size_t event = 0; set && event < COUNT_OF(callbacks); event++)
        if (callbacks[event] && set((int)event, callbacks[event]) != SET_ALWAYS)
            WARN_ONCE("this OpenMP runtime does not report every event, so waits may be missing");
    return set != NULL;
}

static void finalize(uint64_t *tool_data)
{
    (void)tool_data; /* the runtime calls it unchecked, and the core finishes by itself */
}

EXPORTED struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool tool = {initialize, finalize, 0};
    (void)version, (void)runtime;
    return hook_is_barred ? NULL : &tool;
}
