/* The CUDA driver and CUPTI, loaded at run time and never unloaded. */
#ifndef PMTAP_NVIDIA_LIBRARY_H
#define PMTAP_NVIDIA_LIBRARY_H

#include "problem.h" /* first: CUPTI's headers use bool without including it */

#include <cuda.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <pmtap_plugin.h>

#define DRIVER_FUNCTIONS(X) \
    X(Init)                 \
    X(DriverGetVersion)     \
    X(DeviceGetCount)       \
    X(DeviceGet)            \
    X(DeviceGetName)        \
    X(DeviceGetUuid_v2)     \
    X(CtxSynchronize)       \
    X(CtxPushCurrent_v2)    \
    X(CtxPopCurrent_v2)

#define TRACING_FUNCTIONS(X)             \
    X(GetResultString)                   \
    X(GetVersion)                        \
    X(GetDeviceId)                       \
    X(GetCallbackName)                   \
    X(Subscribe)                         \
    X(Unsubscribe)                       \
    X(EnableCallback)                    \
    X(ActivitySetAttribute)              \
    X(ActivityRegisterTimestampCallback) \
    X(ActivityRegisterCallbacks)         \
    X(ActivityEnable)                    \
    X(ActivityDisable)                   \
    X(ActivityFlushAll)                  \
    X(ActivityGetNextRecord)             \
    X(ActivityGetNumDroppedRecords)

/* These came with CUDA 12.6. */
#define COUNTER_FUNCTIONS(X)                   \
    X(ProfilerInitialize)                      \
    X(ProfilerGetCounterAvailability)          \
    X(PmSamplingGetCounterAvailability)        \
    X(DeviceGetChipName)                       \
    X(ProfilerHostInitialize)                  \
    X(ProfilerHostDeinitialize)                \
    X(ProfilerHostGetBaseMetrics)              \
    X(ProfilerHostGetMetricProperties)         \
    X(ProfilerHostConfigAddMetrics)            \
    X(ProfilerHostGetConfigImageSize)          \
    X(ProfilerHostGetConfigImage)              \
    X(ProfilerHostGetNumOfPasses)              \
    X(ProfilerHostEvaluateToGpuValues)         \
    X(PmSamplingEnable)                        \
    X(PmSamplingDisable)                       \
    X(PmSamplingSetConfig)                     \
    X(PmSamplingStart)                         \
    X(PmSamplingStop)                          \
    X(PmSamplingDecodeData)                    \
    X(PmSamplingGetCounterDataSize)            \
    X(PmSamplingCounterDataImageInitialize)    \
    X(PmSamplingGetCounterDataInfo)            \
    X(PmSamplingCounterDataGetSampleInfo)      \
    X(RangeProfilerEnable)                     \
    X(RangeProfilerDisable)                    \
    X(RangeProfilerSetConfig)                  \
    X(RangeProfilerStart)                      \
    X(RangeProfilerStop)                       \
    X(RangeProfilerPushRange)                  \
    X(RangeProfilerPopRange)                   \
    X(RangeProfilerDecodeData)                 \
    X(RangeProfilerGetCounterDataSize)         \
    X(RangeProfilerCounterDataImageInitialize) \
    X(RangeProfilerGetCounterDataInfo)

#define DRIVER_POINTER(name) __typeof__(cu##name) *(name);
#define CUPTI_POINTER(name) __typeof__(cupti##name) *(name);

extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_POINTER)
} driver;

extern struct cupti {
    TRACING_FUNCTIONS(CUPTI_POINTER)
    COUNTER_FUNCTIONS(CUPTI_POINTER)
    uint32_t version;
    bool has_counters;
    const char *path;
} cupti;

/* A CUPTI parameter struct, with its size. */
#define PARAMETERS(type, ...) \
    ((CUpti_##type##_Params){.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__})

/* For a struct that has grown since CUDA 12.6, where it ended with `last`. A CUPTI older than our
 * headers refuses their size. */
#define GROWN_PARAMETERS(type, last, ...)                                                          \
    ((CUpti_##type##_Params){.structSize =                                                         \
                                 cupti.version >= CUPTI_API_VERSION                                \
                                     ? CUpti_##type##_Params_STRUCT_SIZE                           \
                                     : offsetof(CUpti_##type##_Params, last) +                     \
                                           sizeof(__typeof__(((CUpti_##type##_Params *)0)->last)), \
                             __VA_ARGS__})

/* True if `result` is a success; otherwise explains it. */
bool cupti_succeeds(CUptiResult result, const char *call, struct problem *problem);
#define CUPTI_CALL(problem, name, ...) \
    cupti_succeeds(cupti.name(__VA_ARGS__), "cupti" #name, problem)

/* Loads the driver's library, then CUPTI from `path` or, if that is empty, from the usual places.
 * It does not initialise CUDA, which would break a later fork or choice of devices. */
bool library_load(const char *path, struct problem *problem);

/* For the pmtap command, where no application minds: initialises CUDA and counts its devices. */
bool library_start_driver(int *device_count, struct problem *problem);

/* Once CUDA is initialised. */
bool library_start_counters(struct problem *problem);

#endif
