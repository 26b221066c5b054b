/* Converts a process's ticks to nanoseconds. All of it saturates instead of wrapping. */
#ifndef PMTAP_READER_TICKS_H
#define PMTAP_READER_TICKS_H

#include <stdint.h>

static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t capped_difference(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* One instant on both clocks; `ns` is CLOCK_MONOTONIC. */
struct tick_pair {
    uint64_t ticks, ns;
};

struct tick_scale {
    struct tick_pair origin;
    uint64_t whole, fraction; /* ns per tick, in 64.64 fixed point */
};

/* The line through two pairs. If `later` is not later, a tick counts as a nanosecond. */
static inline struct tick_scale tick_scale_between(struct tick_pair origin, struct tick_pair later)
{
    if (later.ticks <= origin.ticks || later.ns <= origin.ns)
        return (struct tick_scale){origin, 1, 0};
    uint64_t ticks = later.ticks - origin.ticks, ns = later.ns - origin.ns;
    /* Rounded up, so that a whole number of nanoseconds comes out exactly. */
    __uint128_t fraction = (((__uint128_t)(ns % ticks) << 64) + ticks - 1) / ticks;
    return (struct tick_scale){origin, ns / ticks, (uint64_t)fraction};
}

static inline uint64_t ticks_duration_ns(const struct tick_scale *scale, uint64_t ticks)
{
    __uint128_t ns =
        (__uint128_t)ticks * scale->whole + ((__uint128_t)ticks * scale->fraction >> 64);
    return ns > UINT64_MAX ? UINT64_MAX : (uint64_t)ns;
}

/* CLOCK_MONOTONIC at an instant given in ticks. */
static inline uint64_t ticks_instant_ns(const struct tick_scale *scale, uint64_t ticks)
{
    struct tick_pair origin = scale->origin;
    if (ticks < origin.ticks)
        return capped_difference(origin.ns, ticks_duration_ns(scale, origin.ticks - ticks));
    return capped_sum(origin.ns, ticks_duration_ns(scale, ticks - origin.ticks));
}

#endif
