/* Turns a sample's registers and copy of the stack into frames, with libunwind. */
#ifndef PMTAP_SAMPLE_UNWINDER_H
#define PMTAP_SAMPLE_UNWINDER_H

#include "ring.h"

struct stack {
    pmtap_value frames[PMTAP_STACK_MAX];
    uint32_t depth;
    bool is_whole;
};

/* Without the library, each stack is its innermost frame. */
bool unwinder_load(struct problem *problem);

/* Allocates. Call it on the thread that unwinds: the library opens a pipe. */
void unwinder_start(void);
void unwinder_stop(void);

/* No heap. */
void unwind(const struct sample *sample, struct stack *stack);

#endif
