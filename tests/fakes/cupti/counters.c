/* The fake counters: they count the time and the bytes of the calls. */
#include "counters.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

pthread_mutex_t units_lock = PTHREAD_MUTEX_INITIALIZER;
struct unit units[UNIT_LIMIT];
static _Atomic bool is_torn_down;

void counters_count(const struct fake_call *call)
{
    struct unit *unit = &units[call->context->ordinal];
    pthread_mutex_lock(&units_lock);
    if (unit->use == SAMPLING)
        catch_up(unit);
    for (uint32_t i = 0; unit->is_started && (!i || i < call->nodes); i++) {
        if (!unit->is_by_kernel) {
            unit->open.duration_ns += call->duration_ns;
            unit->open.bytes += call->bytes;
        } else if (call->kernel && unit->count < unit->room) {
            unit->readings[unit->count++] =
                (struct reading){.duration_ns = call->duration_ns, .bytes = call->bytes};
        }
    }
    bool waits = unit->is_started && unit->use == PROFILING && call->kernel;
    pthread_mutex_unlock(&units_lock);
    struct fake_call own = *call;
    own.kernel = "WaitNs";
    if (waits)
        activity_record(&own);
}

void counters_destroy(CUcontext context)
{
    if (units[context->ordinal].use == PROFILING)
        fake_trap("a range profiler outlives its context");
}

CUptiResult unit_enable(size_t ordinal, bool is_sampling, struct unit **unit)
{
    *unit = &units[ordinal];
    if ((*unit)->use != UNUSED)
        return CUPTI_ERROR_HARDWARE_BUSY;
    pthread_mutex_lock(&units_lock);
    memset(*unit, 0, sizeof **unit);
    (*unit)->use = is_sampling ? SAMPLING : PROFILING;
    pthread_mutex_unlock(&units_lock);
    return CUPTI_SUCCESS;
}

CUptiResult unit_disable(void *unit)
{
    if (!fake_cuda_is_up() || is_torn_down)
        fake_trap("counters are used after the exit handlers of CUDA or CUPTI");
    pthread_mutex_lock(&units_lock);
    ((struct unit *)unit)->use = UNUSED;
    pthread_mutex_unlock(&units_lock);
    return CUPTI_SUCCESS;
}

CUptiResult unit_configure(struct unit *unit, const uint8_t *config, size_t size)
{
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
        CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE, NULL, size, (uint8_t *)config, 0};
    if (REAL(cuptiProfilerHostGetNumOfPasses)(&passes) || passes.numOfPasses > 1)
        fake_trap("these counters need a replay");
    if (unit->config && unit->config != config)
        fake_trap("a second configuration is ignored, and its values are NaN");
    unit->config = config;
    unit->is_configured = !unit->is_started;
    return unit->is_started ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
}

bool unit_decode(struct unit *unit, struct image *image)
{
    size_t moved = 0;
    while (moved < unit->count && image->count < image->room)
        image->readings[image->count++] = unit->readings[moved++];
    unit->count -= moved;
    memmove(unit->readings, unit->readings + moved, unit->count * sizeof *unit->readings);
    return !unit->count;
}

size_t image_size(size_t room)
{
    return sizeof(struct image) + room * sizeof(struct reading);
}

CUptiResult image_clear(uint8_t *image, size_t size)
{
    *(struct image *)image = (struct image){(size - image_size(0)) / sizeof(struct reading), 0};
    return CUPTI_SUCCESS;
}

static void tear_down(void)
{
    is_torn_down = true;
}

/* It has been seen to turn tracing off. */
CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams)
{
    (void)pParams;
    activity_reset();
    atexit(tear_down);
    ADMIT();
    return fake_cuda_is_up() ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams)
{
    ADMIT();
    pParams->pChipName = fake_cuda_chip(pParams->deviceIndex);
    return CUPTI_SUCCESS;
}

#define AVAILABILITY(function, Params)                                                     \
    CUptiResult function(__typeof__(Params) *pParams)                                      \
    {                                                                                      \
        pParams->counterAvailabilityImageSize = 1;                                         \
        return pParams->pCounterAvailabilityImage ? admit("availability") : CUPTI_SUCCESS; \
    }
AVAILABILITY(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params)
AVAILABILITY(cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params)

static CUptiResult evaluate_capture(const char *path,
                                    CUpti_Profiler_Host_EvaluateToGpuValues_Params call)
{
    struct stat file;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        fake_trap("there is no such image");
    call.counterDataImageSize = (size_t)file.st_size;
    call.pCounterDataImage =
        mmap(NULL, call.counterDataImageSize, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return REAL(cuptiProfilerHostEvaluateToGpuValues)(&call);
}

/* Memory peaks at 4 bytes a nanosecond and arithmetic at 8 instructions; the rest is half used. */
static double value_of(const char *name, const struct reading *reading)
{
    double time = (double)reading->duration_ns, bytes = (double)reading->bytes;
    if (strstr(name, "lts__"))
        return NAN; /* as under MIG, where the cache is shared */
    if (strstr(name, ".pct"))
        return 50;
    if (strstr(name, "bytes_read"))
        return bytes;
    if (strstr(name, "pred_on.sum.peak"))
        return 8 * time;
    if (strstr(name, "fp64_pred_on"))
        return 2 * bytes;
    if (strstr(name, "fma_pred_on"))
        return 3 * bytes;
    if (strstr(name, "bytes_write"))
        return 0;
    return strstr(name, "dram__bytes.") ? 4 * time : strstr(name, "elapsed") ? 2 * time : time;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
    ADMIT();
    const char *capture = getenv("FAKE_CUPTI_IMAGE");
    if (capture)
        return evaluate_capture(capture, *pParams);
    const struct image *image = (const void *)pParams->pCounterDataImage;
    if (pParams->rangeIndex >= image->count)
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t i = 0; i < pParams->numMetrics; i++)
        pParams->pMetricValues[i] =
            value_of(pParams->ppMetricNames[i], &image->readings[pParams->rangeIndex]);
    return CUPTI_SUCCESS;
}
