/* Deals out the places of a fixed table to any thread, without a lock. */
#ifndef PMTAP_ANNOTATIONS_SLOTS_H
#define PMTAP_ANNOTATIONS_SLOTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct slots {
    uint32_t limit;          /* at most 65,536 */
    _Atomic uint64_t *turns; /* of each place: how often it was taken or freed; odd while taken */
    _Atomic uint32_t taken, latest;
};

/* A handle that is never given again, or 0 if all places are taken. */
uint64_t slots_take(struct slots *slots);

/* Whether any number is a handle that has not been freed. */
bool slots_hold(const struct slots *slots, uint64_t handle);

/* For a handle that was held. False if another thread has freed it since. */
bool slots_free(struct slots *slots, uint64_t handle);

static inline uint16_t slots_place(uint64_t handle)
{
    return (uint16_t)handle;
}

#endif
