/* Uses CPU time in the function that it is inlined into. */
#ifndef PMTAP_TESTS_SPIN_H
#define PMTAP_TESTS_SPIN_H

#include <time.h>

/* Stays a function of its own, and a frame while it calls. */
#define KEPT __attribute__((noinline, visibility("default")))
#define KEEP_FRAME() __asm__ volatile("")

static inline __attribute__((always_inline)) void churn(long rounds)
{
    unsigned long state = 1;
    for (long i = 0; i < rounds; i++) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static inline long used_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void spin(long milliseconds)
{
    for (const long end_us = used_us() + milliseconds * 1000; used_us() < end_us;)
        churn(100000);
}

#endif
