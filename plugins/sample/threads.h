/* The program's threads, each with a ring. A ring for each thread, rather than inherited events
 * with one for each CPU, keeps a node full of ranks within the kernel's allowance of locked memory.
 */
#ifndef PMTAP_SAMPLE_THREADS_H
#define PMTAP_SAMPLE_THREADS_H

#include "ring.h"

enum { THREAD_MAX = 4096 };

struct sampled_thread {
    pid_t tid;
    bool is_pmtaps, is_listed;
    unsigned sightings;
    struct ring ring;
    uint64_t active_ns; /* when its ring last had something */
    uint64_t cpu_ns;    /* its CPU time up to which it was sampled, or counted as missed */
};

struct threads {
    unsigned count;
    struct sampled_thread all[THREAD_MAX];
};

struct census {
    bool has_new_rings;
    uint64_t missed_ns; /* CPU time of threads that had no ring */
    int error;          /* why one could not get it */
};

/* Lists the threads. Those that have ended keep their rings until threads_tend. */
int threads_list(struct threads *threads);

/* Once the rings are drained: forgets the threads that have ended, and gives the others rings. */
struct census threads_tend(struct threads *threads, const struct sampling *sampling,
                           uint64_t now_ns);

/* Whether a thread has come and gone between two listings. */
bool threads_have_missed(struct threads *threads, pid_t tid);

void threads_close(struct threads *threads);

#endif
