/* The fake sampler. */
#include "counters.h"

#include <string.h>

/* Small, so that an image fills. */
enum { IMAGE_ROOM = 3 };
enum { FIRST = 1 }; /* as the end of an open sample: its length will be junk */
enum { CUDA_12_6 = 24, SIZE_IN_12_6 = 60 };

static struct unit *lock(CUpti_PmSampling_Object *sampler)
{
    if (!fake_cuda_is_up())
        fake_trap("the sampler is used after CUDA has shut down");
    pthread_mutex_lock(&units_lock);
    return (struct unit *)sampler;
}

static CUptiResult unlock(CUptiResult result)
{
    pthread_mutex_unlock(&units_lock);
    return result;
}

/* Its `room` is the interval. */
bool catch_up(struct unit *unit)
{
    uint64_t now = timestamp();
    while (unit->is_started && unit->open.begin + unit->room < now) {
        if (unit->count == READING_LIMIT)
            return false;
        bool is_first = unit->open.end == FIRST;
        unit->open.end = unit->open.begin + unit->room;
        unit->open.duration_ns = is_first ? UINT64_C(1) << 60 : unit->room;
        unit->readings[unit->count++] = unit->open;
        unit->open = (struct reading){.begin = unit->open.end};
    }
    return true;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *pParams)
{
    ADMIT();
    return unit_enable(pParams->deviceIndex, true, (struct unit **)&pParams->pPmSamplingObject);
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *pParams)
{
    return unit_disable(pParams->pPmSamplingObject);
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pPmSamplingObject);
    const char *chip = fake_cuda_chip((size_t)(unit - units));
    if (pParams->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL &&
        (strcmp(chip, "GA100") == 0 || strncmp(chip, "TU", 2) == 0))
        return unlock(CUPTI_ERROR_INVALID_PARAMETER);
    if (fake_version() <= CUDA_12_6 && pParams->structSize != SIZE_IN_12_6)
        return unlock(CUPTI_ERROR_INVALID_PARAMETER);
    unit->room = pParams->samplingInterval;
    return unlock(unit_configure(unit, pParams->pConfig, pParams->configSize));
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pPmSamplingObject);
    uint64_t now = timestamp();
    unit->open = (struct reading){.begin = now, .end = FIRST};
    unit->is_started = true;
    return unlock(unit->is_configured ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION);
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *pParams)
{
    struct unit *unit = lock(pParams->pPmSamplingObject);
    catch_up(unit);
    unit->is_started = false;
    return unlock(CUPTI_SUCCESS);
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *pParams)
{
    ADMIT();
    struct unit *unit = lock(pParams->pPmSamplingObject);
    pParams->overflow = !catch_up(unit);
    pParams->decodeStopReason = unit_decode(unit, (struct image *)pParams->pCounterDataImage)
                                    ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS
                                    : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
    return unlock(CUPTI_SUCCESS);
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *pParams)
{
    pParams->counterDataSize = image_size(IMAGE_ROOM);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *pParams)
{
    return image_clear(pParams->pCounterData, pParams->counterDataSize);
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *pParams)
{
    const struct image *image = (const void *)pParams->pCounterDataImage;
    pParams->numTotalSamples = image->room;
    pParams->numPopulatedSamples = pParams->numCompletedSamples = image->count;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *pParams)
{
    const struct image *image = (const void *)pParams->pCounterDataImage;
    pParams->startTimestamp = image->readings[pParams->sampleIndex].begin;
    pParams->endTimestamp = image->readings[pParams->sampleIndex].end;
    return CUPTI_SUCCESS;
}
