/* PM sampling: the device writes its counters into a ring at fixed intervals. */
#include "device_clock.h"
#include "device_tracing.h"
#include "meter.h"

#include <string.h>
#include <time.h>

enum { RING_BYTES = 32 << 20, IMAGE_SAMPLES = 64, SLACK_NS = 1000000 };

/* These have no timer, and count cycles of a clock of roughly 1 GHz instead. */
static bool lacks_timer(const struct chip *chip)
{
    return strncmp(chip->name, "TU", 2) == 0 || strcmp(chip->name, "GA100") == 0;
}

static bool clear_image(struct meter *meter)
{
    return CUPTI_CALL(&meter->problem, PmSamplingCounterDataImageInitialize,
                      &PARAMETERS(PmSampling_CounterDataImage_Initialize,
                                  .pPmSamplingObject = meter->sampler, .pCounterData = meter->image,
                                  .counterDataSize = meter->image_size));
}

bool sampler_open(struct meter *meter, const struct chip *chip)
{
    struct metric_set *set = meter->plan.sets;
    __auto_type enabling = PARAMETERS(PmSampling_Enable, .deviceIndex = meter->ordinal);
    if (!CUPTI_CALL(&meter->problem, PmSamplingEnable, &enabling))
        return false;
    meter->sampler = enabling.pPmSamplingObject;
    __auto_type config = GROWN_PARAMETERS(
        PmSampling_SetConfig, triggerMode, .pPmSamplingObject = meter->sampler,
        .pConfig = set->recipe.image, .configSize = set->recipe.image_size,
        .hardwareBufferSize = RING_BYTES, .samplingInterval = meter->request->interval_ns,
        .triggerMode = lacks_timer(chip) ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                         : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    __auto_type size = PARAMETERS(PmSampling_GetCounterDataSize,
                                  .pPmSamplingObject = meter->sampler, .pMetricNames = set->names,
                                  .numMetrics = set->count, .maxSamples = IMAGE_SAMPLES);
    return CUPTI_CALL(&meter->problem, PmSamplingSetConfig, &config) &&
           CUPTI_CALL(&meter->problem, PmSamplingGetCounterDataSize, &size) &&
           meter_reserve_image(meter, size.counterDataSize) && clear_image(meter);
}

static void wait_for_a_sample(const struct meter *meter)
{
    uint64_t ns = meter->request->interval_ns + SLACK_NS;
    for (struct timespec left = {0, (long)ns}; nanosleep(&left, &left) != 0;)
        continue;
}

/* The first sample has no valid start or length, so the program's work waits until it is over. */
bool sampler_start(struct meter *meter)
{
    if (meter->is_running)
        return true;
    meter->sampling_since_ns = meter->host->now_ns();
    meter->is_primed = false;
    meter->measured++;
    meter->is_running =
        CUPTI_CALL(&meter->problem, PmSamplingStart,
                   &PARAMETERS(PmSampling_Start, .pPmSamplingObject = meter->sampler));
    if (meter->is_running)
        wait_for_a_sample(meter);
    return meter->is_running;
}

static bool emit_samples(struct meter *meter, size_t *count)
{
    __auto_type contents =
        PARAMETERS(PmSampling_GetCounterDataInfo, .pCounterDataImage = meter->image,
                   .counterDataImageSize = meter->image_size);
    if (!CUPTI_CALL(&meter->problem, PmSamplingGetCounterDataInfo, &contents))
        return false;
    struct window window = clock_window(meter->host, meter->sampling_since_ns);
    *count = contents.numCompletedSamples;
    for (size_t i = 0; i < *count; i++) {
        __auto_type sample =
            PARAMETERS(PmSampling_CounterData_GetSampleInfo, .pPmSamplingObject = meter->sampler,
                       .pCounterDataImage = meter->image, .counterDataImageSize = meter->image_size,
                       .sampleIndex = i);
        if (!CUPTI_CALL(&meter->problem, PmSamplingCounterDataGetSampleInfo, &sample))
            return false;
        pmtap_record record = {.kind = PMTAP_RECORD_SAMPLE, .track = meter->device};
        if (meter->is_primed &&
            clock_place(&window, sample.startTimestamp, sample.endTimestamp, &record))
            plan_emit(meter->plan.sets, meter->image, meter->image_size, i, record, meter->host);
        else if (meter->is_primed)
            tracing_lose(meter->host, 1);
        meter->is_primed = true;
    }
    return clear_image(meter);
}

bool sampler_drain(struct meter *meter)
{
    for (size_t count = 1; count;) {
        __auto_type decoding = PARAMETERS(
            PmSampling_DecodeData, .pPmSamplingObject = meter->sampler,
            .pCounterDataImage = meter->image, .counterDataImageSize = meter->image_size);
        CUptiResult result = cupti.PmSamplingDecodeData(&decoding);
        if (decoding.overflow || result == CUPTI_ERROR_OUT_OF_MEMORY) {
            tracing_lose_some(meter->host);
            return problem_set(&meter->problem, PMTAP_E_FULL, "raise nvidia.counter_interval",
                               "the device made samples faster than they could be read");
        }
        if (!cupti_succeeds(result, "cuptiPmSamplingDecodeData", &meter->problem) ||
            !emit_samples(meter, &count))
            return false;
        if (decoding.decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL)
            break;
    }
    return true;
}

bool sampler_stop(struct meter *meter)
{
    wait_for_a_sample(meter);
    meter->is_running = false;
    return CUPTI_CALL(&meter->problem, PmSamplingStop,
                      &PARAMETERS(PmSampling_Stop, .pPmSamplingObject = meter->sampler)) &&
           sampler_drain(meter);
}

void sampler_close(struct meter *meter)
{
    if (meter->is_running)
        cupti.PmSamplingStop(&PARAMETERS(PmSampling_Stop, .pPmSamplingObject = meter->sampler));
    if (meter->sampler)
        cupti.PmSamplingDisable(
            &PARAMETERS(PmSampling_Disable, .pPmSamplingObject = meter->sampler));
    meter->sampler = NULL;
}
