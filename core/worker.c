#include "worker.h"

#include <signal.h>
#include <sys/prctl.h>

#include "clock.h"
#include "system.h"

#define CLOSED UINT32_MAX
#define NAMING_NS 250000000u

static uint32_t thread_count;
static uint64_t cpu_ns;

int pmtap_spawn(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, NULL, run, argument);
    if (error) {
        /* The default stack follows `ulimit -s`, which HPC jobs set to gigabytes. */
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 1 << 20);
        error = pthread_create(thread, &attributes, run, argument);
        pthread_attr_destroy(&attributes);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

static void finish(struct pmtap_worker *worker, enum pmtap_job job, uint32_t asked)
{
    pmtap_release(&worker->done, job == PMTAP_JOB_CLOSE ? CLOSED : asked);
    pmtap_wake(&worker->done);
}

static void *serve(void *argument)
{
    struct pmtap_worker *worker = argument;
    prctl(PR_SET_NAME, worker->name);
    pmtap_raise(&worker->is_named);
    worker->has_own_descriptors = worker->wants_own_descriptors && pmtap_unshare_descriptors();
    for (uint64_t counted_ns = 0;;) {
        uint32_t bell = pmtap_acquire(&worker->bell);
        uint32_t asked = pmtap_acquire(&worker->asked);
        enum pmtap_job job = pmtap_acquire(&worker->is_closing)   ? PMTAP_JOB_CLOSE
                             : asked != pmtap_load(&worker->done) ? PMTAP_JOB_FLUSH
                                                                  : PMTAP_JOB_TEND;
        uint64_t deadline_ns = worker->work(worker->owner, job);
        if (job != PMTAP_JOB_TEND)
            finish(worker, job, asked);
        if (job == PMTAP_JOB_CLOSE)
            break;
        uint64_t used_ns = pmtap_thread_cpu_ns();
        pmtap_fetch_add(&cpu_ns, used_ns - counted_ns);
        counted_ns = used_ns;
        pmtap_wait(&worker->bell, bell, deadline_ns);
    }
    pmtap_fetch_add(&thread_count, UINT32_MAX);
    return NULL;
}

int pmtap_worker_start(struct pmtap_worker *worker)
{
    worker->has_thread = true;
    worker->is_named = false;
    int error = pmtap_spawn(&worker->thread, serve, worker);
    if (error) {
        worker->has_thread = false;
    } else {
        pmtap_fetch_add(&thread_count, 1);
        /* Backends tell pmtap's threads from the program's by name. */
        pmtap_await(&worker->is_named, pmtap_now_ns() + NAMING_NS);
    }
    return error;
}

void pmtap_worker_nudge(struct pmtap_worker *worker)
{
    pmtap_fetch_add(&worker->bell, 1);
    pmtap_wake(&worker->bell);
}

uint32_t pmtap_worker_ask(struct pmtap_worker *worker, enum pmtap_job job, uint64_t deadline_ns)
{
    if (job == PMTAP_JOB_CLOSE)
        pmtap_release(&worker->is_closing, true);
    uint32_t ticket = pmtap_fetch_add(&worker->asked, 1) + 1;
    if (worker->has_thread) {
        pmtap_worker_nudge(worker);
    } else if (pmtap_lock(&worker->lock, pmtap_elapsed(pmtap_now_ns(), deadline_ns))) {
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        uint32_t asked = pmtap_load(&worker->asked);
        if (pmtap_load(&worker->done) != CLOSED) {
            worker->work(worker->owner, job);
            if (job != PMTAP_JOB_TEND)
                finish(worker, job, asked);
        }
        pmtap_unlock(&worker->lock);
        pthread_setcancelstate(cancel_state, NULL);
    }
    return job == PMTAP_JOB_CLOSE ? CLOSED : ticket;
}

bool pmtap_worker_await(struct pmtap_worker *worker, uint32_t ticket, uint64_t deadline_ns)
{
    /* Pairs with the release in finish. */
    for (uint32_t done; (done = pmtap_acquire(&worker->done)) < ticket;) {
        if (ticket != CLOSED && done < pmtap_load(&worker->overdue))
            return false;
        if (!pmtap_wait(&worker->done, done, deadline_ns)) {
            pmtap_store(&worker->overdue, ticket);
            return false;
        }
    }
    /* Were it the last thread, the exit handlers would run with its descriptors. */
    if (ticket == CLOSED && worker->has_thread)
        pthread_join(worker->thread, NULL);
    return true;
}

uint32_t pmtap_worker_count(void)
{
    return pmtap_load(&thread_count);
}

uint64_t pmtap_worker_cpu_ns(void)
{
    return pmtap_load(&cpu_ns);
}

void pmtap_workers_forget(void)
{
    thread_count = 0;
    cpu_ns = 0;
}
