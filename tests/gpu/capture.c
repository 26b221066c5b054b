/* Makes the fixtures in tests/captures. As nvidia.cupti, it stands before the real libcupti, and
 * saves the first activity buffer of several records, and the first counter image, to
 * $CAPTURE_PREFIX. */
#include <stdbool.h>

#include <cupti_activity.h>
#include <cupti_profiler_host.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *real(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static FILE *create(const char *suffix)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", getenv("CAPTURE_PREFIX"), suffix);
    return fopen(path, "wx");
}

static bool save(const char *suffix, const void *bytes, size_t length)
{
    FILE *file = create(suffix);
    return file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0;
}

/* A kernel's record only points to its name, so the names go beside the buffer, in order. */
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    size_t length = validBufferSizeBytes;
    __typeof__(cuptiActivityGetNextRecord) *next;
    *(void **)&next = real(__func__);
    FILE *names =
        !*record && length > 1000 && save("activities", buffer, length) ? create("names") : NULL;
    for (CUpti_Activity *each = NULL; names && next(buffer, length, &each) == CUPTI_SUCCESS;) {
        if (each->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            fprintf(names, "%s\n", ((const CUpti_ActivityKernel5 *)each)->name);
    }
    if (names)
        fclose(names);
    return next(buffer, length, record);
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
    __typeof__(cuptiProfilerHostEvaluateToGpuValues) *evaluate;
    *(void **)&evaluate = real(__func__);
    if (pParams->rangeIndex == 2)
        save("counters", pParams->pCounterDataImage, pParams->counterDataImageSize);
    return evaluate(pParams);
}
