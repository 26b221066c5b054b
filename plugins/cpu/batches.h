/* A plan's batches, open on one thread. Everything here is async-signal-safe. */
#ifndef PMTAP_CPU_BATCHES_H
#define PMTAP_CPU_BATCHES_H

#include "plan.h"

struct open_batches {
    unsigned counter_count, turn;
    struct counter *counters[MAX_EVENTS];
};

/* In the first turn. Returns 0, or an errno value and leaves nothing open. */
int pmtap_cpu_open_batches(const struct plan *plan, struct open_batches *open, pid_t tid);
void pmtap_cpu_close_batches(struct open_batches *open);

/* Pauses the batches of the current turn, and resumes those of another. */
void pmtap_cpu_take_turn(const struct plan *plan, struct open_batches *open, unsigned turn);

/* Fills the words from WORD_ALL_TURNS on. Fails if a descriptor has been lost. */
bool pmtap_cpu_read_batches(const struct plan *plan, const struct open_batches *open,
                            uint64_t *words);

bool pmtap_cpu_read_mapped_group(struct counter *const *members, unsigned count, uint64_t *words);

/* Inlined, because a system call wipes the CPU's predictions of returns. */
__attribute__((always_inline)) static inline bool
read_batch(const struct batch *batch, const struct open_batches *open, uint64_t *words)
{
    struct counter *const *members = &open->counters[batch->first];
    return members[0]->page
               ? pmtap_cpu_read_mapped_group(members, batch->count, &words[batch->word])
               : read_group(members[0], batch->count, &words[batch->word]);
}

#endif
