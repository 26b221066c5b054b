/* One thread's ring, which the kernel fills with samples and with news of mapped code. */
#ifndef PMTAP_SAMPLE_RING_H
#define PMTAP_SAMPLE_RING_H

#include "problem.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* The kernel keeps a record's size in 16 bits. */
enum { STACK_BYTES_MAX = 63 << 10 };

struct sampling {
    uint64_t period_ns;
    uint32_t stack_bytes;
};

struct ring {
    struct perf_event_mmap_page *page; /* null if it is closed */
    uint64_t size, head, tail;
};

struct sample {
    uint64_t time_ns;
    const uint64_t *registers; /* null if the kernel had none to give */
    const uint8_t *stack;
    uint64_t stack_size;
};

struct mapping_news {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, length, offset;
    char path[];
};

struct birth_news {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid;
};

struct loss_news {
    struct perf_event_header header;
    uint64_t id, count;
};

/* Keeps no descriptor. Returns 0 or an errno value; ENOBUFS: locked memory is used up. */
int ring_open(struct ring *ring, const struct sampling *sampling, pid_t tid);
void ring_close(struct ring *ring);
void ring_explain(int error, struct problem *problem);

/* Takes in what has been written so far. */
void ring_catch_up(struct ring *ring);

static inline bool ring_has_more(const struct ring *ring)
{
    return ring->tail < ring->head;
}

/* These need ring_has_more. A record lasts until the next call of ring_peek or ring_pop. */
uint64_t ring_next_time(const struct ring *ring);
const struct perf_event_header *ring_peek(const struct ring *ring);
void ring_pop(struct ring *ring);

struct sample ring_sample(const struct perf_event_header *record);

#endif
