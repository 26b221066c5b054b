/* What the parts of the recorder share: the gate, the arena, and each thread's own state. */
#ifndef PMTAP_RECORDER_H
#define PMTAP_RECORDER_H

#include "arena.h"

#if defined(__x86_64__)
#define PMTAP_GATE_SIZE 4096
#else
#define PMTAP_GATE_SIZE 65536
#endif

/* A page of its own, which the kernel zeroes in every kind of forked child. */
struct pmtap_gate {
    /* 0 while not recording, else even. Changing it sends each thread down the general path once.
     */
    _Alignas(PMTAP_GATE_SIZE) uint64_t epoch;
    bool admits_backends; /* from a little before the first epoch */
    bool is_decided;      /* this process has started recording, or has found that it should not */
    bool ran_fork_handlers;
    pmtap_files files;
    _Alignas(64) uint32_t lifecycle_lock;
    uint32_t schedule_lock;
};

/* Fixed from start-up on. */
struct pmtap_recorder {
    struct pmtap_arena arena;
    uint32_t generation; /* counts starts, so that a child knows what is its parent's */
    uint32_t max_depth;
    uint64_t min_ticks;
    pmtap_id step_region;
    bool waits_when_full, has_threads, has_backends, wants_files;
};

/* Thread epochs that the gate never has. */
enum {
    PMTAP_EPOCH_GENERAL = 1, /* the next call takes the general path */
    PMTAP_EPOCH_BUSY = 3,    /* inside pmtap, so a call now comes from a signal handler */
    PMTAP_EPOCH_CALLBACK = 5 /* inside a backend, which may call the host */
};

struct pmtap_local {
    uint64_t epoch; /* while it equals the gate's, the fast path is open */
    struct pmtap_thread *thread;
    uint64_t counted_epoch; /* the same for the path with counters, if `epoch` is the general one */
    int *errno_address;
    uint32_t generation; /* to which `thread` and `was_refused` belong */
    uint8_t exit_rounds;
    bool was_refused, has_exited, is_pmtaps_own, has_inherited_regions;
};

PMTAP_HIDDEN_DATA struct pmtap_gate pmtap_gate;
PMTAP_HIDDEN_DATA struct pmtap_recorder pmtap_recorder;
PMTAP_HIDDEN_DATA PMTAP_THREAD_LOCAL struct pmtap_local pmtap_local;

/* False if the kernel cannot wipe the gate in a child. */
bool pmtap_gate_arm(void);

void pmtap_gate_open(void);
void pmtap_gate_close(void);

/* Starts a new epoch, unless the gate is closed. */
void pmtap_gate_turn(void);

/* `thread` may be null. */
void pmtap_count_loss(struct pmtap_thread *thread, enum pmtap_loss kind, uint64_t count);

/* The fences keep the work between two changes where a signal handler expects it. */
PMTAP_INLINE void pmtap_set_epoch(uint64_t epoch)
{
    pmtap_signal_fence();
    pmtap_store(&pmtap_local.epoch, epoch);
    pmtap_signal_fence();
}

/* Within a call, around the callbacks of backends, which may use the host. */
void pmtap_callbacks_begin(void);
void pmtap_callbacks_end(void);

/* This thread's slot, or null. */
static inline struct pmtap_thread *pmtap_own_thread(void)
{
    return pmtap_local.generation == pmtap_recorder.generation ? pmtap_local.thread : NULL;
}

#endif
