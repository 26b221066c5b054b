/* The fake range profiler. */
#include "counters.h"

static struct unit *lock(CUpti_RangeProfiler_Object *profiler)
{
    struct unit *unit = (struct unit *)profiler;
    CUcontext context = fake_cuda_context();
    if (!fake_cuda_is_up() || fake_cuda_is_capturing())
        fake_trap("the range profiler is used during a capture, or after CUDA has shut down");
    if (!context || unit != &units[context->ordinal] || unit->use != PROFILING)
        fake_trap("the range profiler is used without its context");
    pthread_mutex_lock(&units_lock);
    return unit;
}

static CUptiResult unlock(bool was_in_order)
{
    pthread_mutex_unlock(&units_lock);
    return was_in_order ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *pParams)
{
    ADMIT();
    return unit_enable(pParams->ctx->ordinal, false,
                       (struct unit **)&pParams->pRangeProfilerObject);
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *pParams)
{
    return unit_disable(pParams->pRangeProfilerObject);
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *pParams)
{
    pParams->counterDataSize = image_size(pParams->maxNumOfRanges + pParams->numMetrics);
    ((struct unit *)pParams->pRangeProfilerObject)->announced_size = pParams->counterDataSize;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *pParams)
{
    if (pParams->counterDataSize != ((struct unit *)pParams->pRangeProfilerObject)->announced_size)
        return CUPTI_ERROR_UNKNOWN;
    return image_clear(pParams->pCounterData, pParams->counterDataSize);
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    unit->is_by_kernel = pParams->range == CUPTI_AutoRange;
    unit->room = pParams->maxRangesPerPass;
    unit->image = (struct image *)pParams->pCounterDataImage;
    return unlock(!unit_configure(unit, pParams->pConfig, pParams->configSize));
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    bool is_in_order = unit->is_configured && !unit->is_started;
    unit->is_started = true;
    return unlock(is_in_order);
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *pParams)
{
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    bool is_in_order = unit->is_started && !unit->has_open_range;
    unit->is_started = false;
    pParams->isAllPassSubmitted = !admit("all_passes");
    return unlock(is_in_order);
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *pParams)
{
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    bool is_in_order = unit->is_started && !unit->is_by_kernel && !unit->has_open_range;
    unit->has_open_range = true;
    unit->open = (struct reading){0};
    return unlock(is_in_order);
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *pParams)
{
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    bool is_in_order = unit->has_open_range;
    if (unit->count < unit->room)
        unit->readings[unit->count++] = unit->open;
    unit->has_open_range = false;
    return unlock(is_in_order);
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pRangeProfilerObject);
    return unlock(unit_decode(unit, unit->image) && !unit->is_started);
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *pParams)
{
    pParams->numTotalRanges = ((const struct image *)pParams->pCounterDataImage)->count;
    return CUPTI_SUCCESS;
}
