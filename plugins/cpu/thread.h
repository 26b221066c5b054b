/* The callbacks that run on measured threads. */
#ifndef PMTAP_CPU_THREAD_H
#define PMTAP_CPU_THREAD_H

#include "batches.h"

/* Each event, and two times for each batch. */
enum { MAX_SLOTS = 3 * MAX_EVENTS };

struct cpu_backend {
    const pmtap_host *host;
    struct node *node;
    atomic_bool warned_of_open, warned_of_loss, warned_of_turns;
    _Atomic uint64_t turns_had; /* by any thread */
    unsigned slot_count;
    uint8_t slot_words[MAX_SLOTS];
    struct plan plan;
};

struct cpu_thread {
    struct open_batches open;
    /* These are kept only where sets take turns by step. */
    uint64_t step;
    uint64_t turns_had; /* bit N: set N had its turn while a region was open */
    unsigned depth;
};

int pmtap_cpu_thread_open(void *self, void *thread, uint32_t tid);
void pmtap_cpu_thread_step(void *self, void *thread, const pmtap_phase *phase);
void pmtap_cpu_region_edge(void *self, void *thread, int is_begin, uint64_t token,
                           const char *name);
int pmtap_cpu_thread_read(void *self, void *thread, uint64_t *slots);
void pmtap_cpu_thread_close(void *self, void *thread);

#endif
