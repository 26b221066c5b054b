#include "recorder.h"

#include <sys/mman.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

struct pmtap_gate pmtap_gate;
struct pmtap_recorder pmtap_recorder;
PMTAP_THREAD_LOCAL struct pmtap_local pmtap_local = {.epoch = PMTAP_EPOCH_GENERAL,
                                                     .counted_epoch = PMTAP_EPOCH_GENERAL};

/* Outside the gate, so that a child never repeats an epoch that its first thread remembers. */
static uint64_t last_epoch;

bool pmtap_gate_arm(void)
{
    enum { UNTRIED, ARMED, UNSUPPORTED };
    static int state;
    if (pmtap_acquire(&state) == UNTRIED) {
        bool is_armed = madvise(&pmtap_gate, sizeof pmtap_gate, MADV_WIPEONFORK) == 0;
        pmtap_release(&state, is_armed ? ARMED : UNSUPPORTED);
    }
    return pmtap_load(&state) == ARMED;
}

static uint64_t next_epoch(void)
{
    return pmtap_fetch_add(&last_epoch, 2) + 2;
}

void pmtap_gate_open(void)
{
    /* Pairs with the acquire in pmtap_call_enter, which then sees all that start-up made. */
    pmtap_release(&pmtap_gate.epoch, next_epoch());
}

void pmtap_gate_close(void)
{
    pmtap_exchange(&pmtap_gate.epoch, 0);
    pmtap_release(&pmtap_gate.admits_backends, false);
}

void pmtap_gate_turn(void)
{
    uint64_t epoch = pmtap_load(&pmtap_gate.epoch);
    while (epoch && !pmtap_swap_if(&pmtap_gate.epoch, &epoch, next_epoch()))
        continue;
}

void pmtap_count_loss(struct pmtap_thread *thread, enum pmtap_loss kind, uint64_t count)
{
    if (thread)
        pmtap_bump(&thread->losses[kind], count);
    else
        pmtap_fetch_add(&pmtap_recorder.arena.header->losses[kind], count);
}

void pmtap_callbacks_begin(void)
{
    pmtap_set_epoch(PMTAP_EPOCH_CALLBACK);
}

void pmtap_callbacks_end(void)
{
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
}
