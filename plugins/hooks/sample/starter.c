#include "starter.h"

#include "late_start.h"

#include <errno.h>
#include <pmtap_hook.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MILLISECOND_NS = 1000000, SECOND_NS = 1000000000, FORK_PATIENCE_MS = 2000 };
enum { LEAST_CPU_NS = 10 * MILLISECOND_NS }; /* a process that only waits has nothing to sample */
enum { ABSENT, WAITING, STARTING, HOLDING };

static struct {
    atomic_int state, forks;
    _Atomic pid_t pid; /* of the process that has the thread; a raw clone's child has not */
    pthread_t thread;
    sem_t dismissal;
    const char *region_name;
} starter;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static bool is_dismissed_within(uint64_t wait_ns)
{
    const uint64_t end_ns = read_ns(CLOCK_REALTIME) + wait_ns;
    const struct timespec end = {(time_t)(end_ns / SECOND_NS), (long)(end_ns % SECOND_NS)};
    return sem_timedwait(&starter.dismissal, &end) == 0;
}

static bool move(int from, int to)
{
    return atomic_compare_exchange_strong(&starter.state, &from, to);
}

/* Returns false if it is dismissed first. Either it sees a fork, or the fork sees it starting. */
static bool await_work(void)
{
    for (uint64_t wait_ns = LATE_START_NS; !is_dismissed_within(wait_ns);) {
        const bool is_idle = read_ns(CLOCK_PROCESS_CPUTIME_ID) < LEAST_CPU_NS;
        wait_ns = is_idle ? LATE_START_NS : MILLISECOND_NS;
        if (is_idle)
            continue;
        if (!move(WAITING, STARTING))
            return false;
        if (!atomic_load(&starter.forks))
            return true;
        atomic_store(&starter.state, WAITING);
    }
    return false;
}

/* A hook's call reads no counters, and this thread's would say nothing of the program. */
static void *hold_region(void *unused)
{
    prctl(PR_SET_NAME, "pmtap-starter");
    if (!await_work())
        return unused;
    const pmtap_id region = pmtap_region(starter.region_name);
    const bool is_open = pmtap_hook_enter(region, 0);
    atomic_store(&starter.state, HOLDING);
    if (is_open) {
        while (sem_wait(&starter.dismissal) != 0)
            continue;
        pmtap_leave(region);
    }
    return unused;
}

bool starter_launch(const char *region_name)
{
    sigset_t all, previous;
    starter.region_name = region_name;
    sem_init(&starter.dismissal, 0, 0);
    atomic_store(&starter.state, WAITING);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool has_thread = pthread_create(&starter.thread, NULL, hold_region, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    atomic_store(&starter.pid, has_thread ? getpid() : 0);
    return has_thread;
}

void starter_join(void)
{
    int cancel_state;
    pid_t pid = getpid();
    if (!atomic_compare_exchange_strong(&starter.pid, &pid, 0))
        return;
    sem_post(&starter.dismissal);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(starter.thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

/* A short command does not wait for the thread to wake. */
void starter_dismiss(void)
{
    if (atomic_load(&starter.pid) == getpid() && !move(WAITING, ABSENT))
        starter_join();
}

void starter_before_fork(void)
{
    int cancel_state;
    atomic_fetch_add(&starter.forks, 1);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* A vendor's library may itself fork during start-up. */
    for (int waited_ms = 0;
         waited_ms < FORK_PATIENCE_MS && atomic_load(&starter.state) == STARTING &&
         !pthread_equal(starter.thread, pthread_self());
         waited_ms++) {
        const int saved_errno = errno;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND_NS}, NULL);
        errno = saved_errno;
    }
    pthread_setcancelstate(cancel_state, NULL);
}

void starter_after_fork(bool is_child)
{
    if (!is_child) {
        atomic_fetch_sub(&starter.forks, 1);
    } else {
        atomic_store(&starter.forks, 0);
        atomic_store(&starter.state, ABSENT);
        atomic_store(&starter.pid, 0);
    }
}
