/* The callbacks that run on measured threads. Their state is a struct open_batches. */
#ifndef PMTAP_CPU_THREAD_H
#define PMTAP_CPU_THREAD_H

#include "batches.h"

/* Each event, and two times for each batch. */
enum { MAX_SLOTS = 3 * MAX_EVENTS };

struct cpu_backend {
    const pmtap_host *host;
    struct node *node;
    atomic_bool warned_of_open, warned_of_loss;
    unsigned slot_count;
    uint8_t slot_words[MAX_SLOTS];
    struct plan plan;
};

int pmtap_cpu_thread_open(void *self, void *thread, uint32_t tid);
void pmtap_cpu_thread_step(void *self, void *thread, const pmtap_phase *phase);
int pmtap_cpu_thread_read(void *self, void *thread, uint64_t *slots);
void pmtap_cpu_thread_close(void *self, void *thread);

#endif
