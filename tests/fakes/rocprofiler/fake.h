/* A fake rocprofiler-sdk 1.0 and the runtime that reports to it. It writes bytes at the offsets of
 * AMD's headers, and shares no declaration with the backend. Misuse aborts.
 *
 *   FAKE_ROCM_CHIPS       such as gfx942,gfx90a; gfx942 by default
 *   FAKE_ROCM_VERSION     10000 * major + 100 * minor
 *   FAKE_ROCM_FAIL        FUNCTION=STATUS, without rocprofiler_
 *   FAKE_ROCM_HANG        a function that never returns
 *   FAKE_ROCM_LAG         work is reported only after so many further flushes
 *   FAKE_ROCM_EARLY       the runtime starts in a constructor
 *   FAKE_ROCM_NO_PERFMON  the process has no capabilities */
#ifndef FAKE_ROCM_H
#define FAKE_ROCM_H

#include <stdbool.h>
#include <stdint.h>

enum fate { COMPLETES, UNTIMED, NEVER_ENDS, DROPPED, UNANNOUNCED };

struct work {
    const char *kernel; /* null for a copy */
    int direction;      /* of a copy: 1 to 4 */
    unsigned device, peer, queue;
    uint64_t ns, amount; /* a copy's bytes; each counter gains a multiple of it */
    enum fate fate;
};

/* The runtime. The first call of hip_submit starts it, too. */
void hip_start(void);
void hip_submit(const struct work *work);
void hip_await_samples(unsigned count);

/* What the runtime calls in the SDK. */
struct sdk_entrances {
    void (*attach)(void);
    void (*submit)(const struct work *work);
    unsigned (*count_samples)(void);
};

#endif
