/* Reads the plan's sets: a thread's at its region edges, and the others on the backend's thread. */
#ifndef PMTAP_PAPI_COUNTING_H
#define PMTAP_PAPI_COUNTING_H

#include "plan.h"

#include <pthread.h>
#include <stdatomic.h>

enum { RUNNING_SET_LIMIT = 2048, SLOT_LIMIT = EVENT_LIMIT + 2 * SET_LIMIT };
enum { PLACE_ENABLED = -1, PLACE_RUNNING = -2 };

/* The sets of one thread, by their index in the plan. */
struct thread_sets {
    struct event_set sets[SET_LIMIT];
    bool is_running[SET_LIMIT];
};

struct papi_thread {
    struct thread_sets own;
    uint64_t latest[SLOT_LIMIT];
};

struct papi_backend {
    const pmtap_host *host;
    struct plan plan;
    /* In the order of their sets. */
    struct slot {
        int set, place;
    } slots[SLOT_LIMIT];
    int slot_count;

    pthread_mutex_t lock; /* for starting and ending sets */
    int running_sets;
    atomic_bool has_warned_of_start, has_warned_of_read;

    struct thread_sets sampled;
    pid_t sampler;
    uint64_t interval_ns;
    bool has_value[EVENT_LIMIT];
};

int pmtap_papi_thread_open(void *self, void *thread, uint32_t tid);
int pmtap_papi_thread_read(void *self, void *thread, uint64_t *slots);
void pmtap_papi_thread_close(void *self, void *thread);

void pmtap_papi_start_sampling(void *self);
uint64_t pmtap_papi_sample(void *self, uint64_t now_ns);
void pmtap_papi_stop_sampling(void *self);

#endif
