/* One of pmtap's own threads: the drain, or a backend's. Where there can be no thread, the same
 * jobs run on the one that asks. */
#ifndef PMTAP_WORKER_H
#define PMTAP_WORKER_H

#include <pthread.h>

#include "sync.h"

/* A recording process has a thread of this name. */
#define PMTAP_DRAIN_THREAD_NAME "pmtap-drain"

enum pmtap_job { PMTAP_JOB_TEND, PMTAP_JOB_FLUSH, PMTAP_JOB_CLOSE };

struct pmtap_worker {
    /* Returns when it next wants PMTAP_JOB_TEND, which also follows a start and a nudge. */
    uint64_t (*work)(void *owner, enum pmtap_job job);
    void *owner;
    const char *name;
    bool wants_own_descriptors, has_own_descriptors;

    bool has_thread, is_closing;
    pthread_t thread;
    uint32_t is_named, bell, asked, done; /* futexes */
    uint32_t overdue;                     /* the last ticket that was given up on */
    uint32_t lock;                        /* only without a thread */
};

/* Starts a thread with every signal blocked. Returns 0 or an errno value. */
int pmtap_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

int pmtap_worker_start(struct pmtap_worker *worker);

/* Never blocks. */
void pmtap_worker_nudge(struct pmtap_worker *worker);

/* Asks for a flush or the close, and returns a ticket to wait for. Without a thread, the job is
 * done here, unless another thread keeps the worker busy until the deadline. */
uint32_t pmtap_worker_ask(struct pmtap_worker *worker, enum pmtap_job job, uint64_t deadline_ns);

/* Once a flush has been given up on, no other is waited for until that one is done. */
bool pmtap_worker_await(struct pmtap_worker *worker, uint32_t ticket, uint64_t deadline_ns);

/* How many of pmtap's threads there are, and the CPU time that they have used. */
uint32_t pmtap_worker_count(void);
uint64_t pmtap_worker_cpu_ns(void);
void pmtap_workers_forget(void);

#endif
