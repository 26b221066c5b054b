#include "tasks.h"

#include "own_threads.h"
#include "proc.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool task_binding(uint32_t tid, struct cpu_mask *cpus)
{
    *cpus = (struct cpu_mask){0};
    return syscall(SYS_sched_getaffinity, tid, sizeof cpus->words, cpus->words) > 0;
}

bool task_usage(uint32_t tid, struct usage *usage)
{
    struct proc_text figures = proc_read(TASKS_PATH "/%u/schedstat", tid);
    char *rest = figures.text;
    struct usage found;
    found.running_ns = strtoull(rest, &rest, 10);
    found.waiting_ns = strtoull(rest, &rest, 10);
    found.turns = strtoull(rest, &rest, 10);
    if (found.turns)
        *usage = found;
    return found.turns;
}

bool task_is_pmtaps(uint32_t tid)
{
    return is_pmtaps_thread_name(proc_read(TASKS_PATH "/%u/comm", tid).text);
}

/* Time on the CPU alone cannot tell two threads that fight for it from two that take turns. But a
 * helper that wakes often, only to sleep again, also waits long beside a busy thread. */
unsigned load_between(struct usage before, struct usage after, uint64_t ns)
{
    enum { WORKING_TURN_NS = 200000, WAIT_PER_WORK = 20 };
    if (after.running_ns < before.running_ns || after.waiting_ns < before.waiting_ns)
        return 0;
    const uint64_t running_ns = after.running_ns - before.running_ns;
    const uint64_t waiting_ns = after.waiting_ns - before.waiting_ns;
    const bool has_work = running_ns >= (after.turns - before.turns) * WORKING_TURN_NS ||
                          running_ns * WAIT_PER_WORK >= waiting_ns;
    const uint64_t wanted_ns = running_ns + (has_work ? waiting_ns : 0);
    return wanted_ns >= ns ? 100 : (unsigned)(wanted_ns * 100 / ns);
}
