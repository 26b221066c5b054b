/* Within the fake CUPTI. It fakes the device's side; records are walked, and metrics are looked up
 * and packed, by the real library. */
#ifndef PMTAP_TESTS_FAKE_CUPTI_H
#define PMTAP_TESTS_FAKE_CUPTI_H

#include "fake.h"

#include <cupti_activity.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <cupti_version.h>

/* Starts each function: springs the traps, and returns the error that the test wants of it. */
CUptiResult admit(const char *function);
#define ADMIT()                                \
    do {                                       \
        CUptiResult refusal = admit(__func__); \
        if (refusal)                           \
            return refusal;                    \
    } while (0)

void *real_function(const char *name);
#define REAL(name) ((__typeof__(name) *)real_function(#name))

uint32_t fake_version(void);

/* On CUPTI's clock. */
uint64_t timestamp(void);

void activity_record(const struct fake_call *call);
void activity_reset(void);
void counters_count(const struct fake_call *call);
void counters_destroy(CUcontext context);

#endif
