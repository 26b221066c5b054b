#include "clock.h"

#include <string.h>
#include <time.h>

#include "system.h"

#if defined(__x86_64__)
#define KERNEL_SOURCE "tsc\n"
#define COUNTER_NAME "tsc"
#elif defined(__aarch64__)
#define KERNEL_SOURCE "arch_sys_counter\n"
#define COUNTER_NAME "cntvct"
#else
#define KERNEL_SOURCE "none"
#define COUNTER_NAME "monotonic"
#endif

bool pmtap_clock_is_counter;

const char *pmtap_clock_choose(void)
{
    char source[32];
    pmtap_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    pmtap_clock_is_counter = strcmp(source, KERNEL_SOURCE) == 0;
    return pmtap_clock_is_counter ? COUNTER_NAME : "monotonic";
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * PMTAP_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t pmtap_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t pmtap_ticks(void)
{
    return pmtap_likely(pmtap_clock_is_counter) ? pmtap_counter_ticks() : pmtap_now_ns();
}

uint64_t pmtap_realtime_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t pmtap_thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

struct pmtap_clock_pair pmtap_clock_pair(void)
{
    struct pmtap_clock_pair best;
    best.ticks = best.ns = pmtap_now_ns();
    uint64_t best_spread = UINT64_MAX;
    for (int attempt = 0; pmtap_clock_is_counter && attempt < 5; attempt++) {
        uint64_t before = pmtap_counter_ticks();
        uint64_t ns = pmtap_now_ns();
        uint64_t spread = pmtap_counter_ticks() - before;
        if (spread < best_spread) {
            best_spread = spread;
            best = (struct pmtap_clock_pair){before + spread / 2, ns};
        }
    }
    return best;
}

double pmtap_ticks_per_ns(struct pmtap_clock_pair from, struct pmtap_clock_pair to)
{
    int64_t ticks = (int64_t)(to.ticks - from.ticks), ns = (int64_t)(to.ns - from.ns);
    return ticks > 0 && ns > 0 ? (double)ticks / (double)ns : 1;
}
