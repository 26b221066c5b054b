/* Ticks for the hot path, and the pairs that turn them into nanoseconds. */
#ifndef PMTAP_CLOCK_H
#define PMTAP_CLOCK_H

#include "sync.h"

#define PMTAP_MILLISECOND UINT64_C(1000000)
#define PMTAP_SECOND UINT64_C(1000000000)

struct pmtap_clock_pair {
    uint64_t ticks, ns;
};

PMTAP_HIDDEN_DATA bool pmtap_clock_is_counter;

/* Picks the CPU's counter if the kernel trusts it, and returns the clock's name. */
const char *pmtap_clock_choose(void);

uint64_t pmtap_ticks(void);
uint64_t pmtap_now_ns(void);
uint64_t pmtap_realtime_ns(void);
uint64_t pmtap_thread_cpu_ns(void);

/* The tightest of five tries, so that an interrupt does not skew it. */
struct pmtap_clock_pair pmtap_clock_pair(void);

double pmtap_ticks_per_ns(struct pmtap_clock_pair from, struct pmtap_clock_pair to);

/* Only where pmtap_clock_is_counter. */
PMTAP_INLINE uint64_t pmtap_counter_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return pmtap_now_ns();
#endif
}

/* A thread that moves to another CPU may see time step back a little. */
PMTAP_INLINE uint64_t pmtap_elapsed(uint64_t from, uint64_t to)
{
    return (int64_t)(to - from) > 0 ? to - from : 0;
}

#endif
