/* The callbacks that run on measured threads. */
#ifndef PMTAP_CPU_THREAD_H
#define PMTAP_CPU_THREAD_H

#include "plan.h"

/* Each event, and two times for each group. */
enum { MAX_SLOTS = 3 * MAX_EVENTS };

struct cpu_backend {
    const pmtap_host *host;
    atomic_bool warned_of_open, warned_of_loss;
    unsigned slot_count;
    uint8_t slot_words[MAX_SLOTS];
    struct plan plan;
};

struct cpu_thread {
    unsigned counter_count;
    struct counter *counters[MAX_EVENTS];
};

int pmtap_cpu_thread_open(void *self, void *thread, uint32_t tid);
int pmtap_cpu_thread_read(void *self, void *thread, uint64_t *slots);
void pmtap_cpu_thread_close(void *self, void *thread);

#endif
