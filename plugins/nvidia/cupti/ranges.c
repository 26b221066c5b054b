/* The range profiler. A batch of ranges uses one set of metrics, and is read when it is stopped. */
#include "meter.h"

#include <stdio.h>
#include <string.h>

/* What a kill can cost, if the program goes on launching. */
#define LONGEST_BATCH_NS UINT64_C(1000000000)

static struct metric_set *set_in_turn(struct meter *meter)
{
    return &meter->plan.sets[meter->turn % meter->plan.set_count];
}

/* Tells the profiler of the set that it will count, and learns the size of its image. */
static bool size_image(struct meter *meter, struct metric_set *set, size_t *bytes)
{
    __auto_type size =
        PARAMETERS(RangeProfiler_GetCounterDataSize, .pRangeProfilerObject = meter->profiler,
                   .pMetricNames = set->names, .numMetrics = set->count,
                   .maxNumOfRanges = METER_RANGE_LIMIT, .maxNumRangeTreeNodes = METER_RANGE_LIMIT);
    bool is_known = CUPTI_CALL(&meter->problem, RangeProfilerGetCounterDataSize, &size);
    *bytes = size.counterDataSize;
    return is_known;
}

static bool enable(struct meter *meter)
{
    __auto_type enabling = PARAMETERS(RangeProfiler_Enable, .ctx = meter->context);
    if (CUPTI_CALL(&meter->problem, RangeProfilerEnable, &enabling))
        meter->profiler = enabling.pRangeProfilerObject;
    return meter->profiler;
}

bool ranges_open(struct meter *meter)
{
    size_t largest = 0;
    meter->range_count = meter->batch_size = meter->turn = 0;
    meter->has_open_kernel = false;
    if (!enable(meter))
        return false;
    /* The first set comes last, so that the profiler is ready for it. */
    for (unsigned i = meter->plan.set_count; i-- > 0;) {
        if (!size_image(meter, &meter->plan.sets[i], &meter->used_size))
            return false;
        largest = meter->used_size > largest ? meter->used_size : largest;
    }
    return meter_reserve_image(meter, largest);
}

/* A profiler accepts a second set, but goes on counting its first. */
static bool change_set(struct meter *meter)
{
    meter->turn++;
    ranges_close(meter);
    return enable(meter) && size_image(meter, set_in_turn(meter), &meter->used_size);
}

/* Sets take turns by step. Until a program ends a step they take turns by batch, and the batches
 * grow, so that a short program sees each set and no loop stays in time with them. */
static bool take_turn(struct meter *meter)
{
    uint64_t step = meter->host->step(meter->host);
    bool is_by_batch = meter->plan.set_count > 1 && !step;
    bool is_due =
        meter->plan.set_count > 1 && meter->batch_size && (!step || step != meter->batch_step);
    if (!is_by_batch)
        meter->batch_size = METER_RANGE_LIMIT;
    else if (meter->batch_size < METER_RANGE_LIMIT)
        meter->batch_size++;
    meter->batch_step = step;
    return !is_due || change_set(meter);
}

static bool start(struct meter *meter)
{
    if (!take_turn(meter))
        return false;
    const struct recipe *recipe = &set_in_turn(meter)->recipe;
    __auto_type clearing = PARAMETERS(
        RangeProfiler_CounterDataImage_Initialize, .pRangeProfilerObject = meter->profiler,
        .pCounterData = meter->image, .counterDataSize = meter->used_size);
    __auto_type config = PARAMETERS(
        RangeProfiler_SetConfig, .pRangeProfilerObject = meter->profiler, .pConfig = recipe->image,
        .configSize = recipe->image_size, .pCounterDataImage = meter->image,
        .counterDataImageSize = meter->used_size, .replayMode = CUPTI_UserReplay,
        .range = meter->request->mode == COUNTERS_KERNEL ? CUPTI_AutoRange : CUPTI_UserRange,
        .maxRangesPerPass = METER_RANGE_LIMIT, .numNestingLevels = 1, .minNestingLevel = 1,
        .targetNestingLevel = 1);
    meter->is_running =
        CUPTI_CALL(&meter->problem, RangeProfilerCounterDataImageInitialize, &clearing) &&
        CUPTI_CALL(&meter->problem, RangeProfilerSetConfig, &config) &&
        CUPTI_CALL(&meter->problem, RangeProfilerStart,
                   &PARAMETERS(RangeProfiler_Start, .pRangeProfilerObject = meter->profiler));
    meter->batch_start_ns = meter->host->now_ns();
    return meter->is_running;
}

bool ranges_end_region(struct meter *meter)
{
    return !atomic_exchange(&meter->open_token, 0) ||
           CUPTI_CALL(&meter->problem, RangeProfilerPopRange,
                      &PARAMETERS(RangeProfiler_PopRange, .pRangeProfilerObject = meter->profiler));
}

/* Ranges are known only by their order, so with one too many or too few none can be placed. */
static void emit_ranges(struct meter *meter, size_t decoded, bool are_whole)
{
    const pmtap_host *host = meter->host;
    if (meter->range_count && (!are_whole || decoded != meter->range_count)) {
        host->log(host, PMTAP_E_FAILED,
                  "some counters were discarded: CUPTI did not measure just the ranges that "
                  "were launched, in one pass");
        return;
    }
    for (size_t i = 0; i < meter->range_count; i++) {
        const struct range *range = &meter->ranges[i];
        plan_emit(set_in_turn(meter), meter->image, meter->used_size, i,
                  (pmtap_record){.kind = PMTAP_RECORD_VALUES,
                                 .track = meter->device,
                                 .name = range->kernel,
                                 .token = range->token,
                                 .correlation = range->correlation,
                                 .count = !range->kernel},
                  host);
    }
}

bool ranges_stop(struct meter *meter)
{
    if (!meter->is_running)
        return true;
    __auto_type contents =
        PARAMETERS(RangeProfiler_GetCounterDataInfo, .pCounterDataImage = meter->image,
                   .counterDataImageSize = meter->used_size);
    if (!ranges_end_region(meter))
        return false;
    meter->is_running = false;
    /* An error here is the program's own, and stays for it to find. */
    driver.CtxSynchronize();
    __auto_type stopping = PARAMETERS(RangeProfiler_Stop, .pRangeProfilerObject = meter->profiler);
    __auto_type decoding =
        PARAMETERS(RangeProfiler_DecodeData, .pRangeProfilerObject = meter->profiler);
    if (!CUPTI_CALL(&meter->problem, RangeProfilerStop, &stopping) ||
        !CUPTI_CALL(&meter->problem, RangeProfilerDecodeData, &decoding) ||
        !CUPTI_CALL(&meter->problem, RangeProfilerGetCounterDataInfo, &contents))
        return false;
    emit_ranges(meter, contents.numTotalRanges,
                stopping.isAllPassSubmitted && !decoding.numOfRangeDropped);
    meter->range_count = 0;
    return true;
}

static bool is_batch_over(const struct meter *meter)
{
    return meter->range_count >= meter->batch_size ||
           (meter->plan.set_count > 1 && meter->host->step(meter->host) != meter->batch_step) ||
           meter->host->now_ns() - meter->batch_start_ns > LONGEST_BATCH_NS;
}

static bool add_range(struct meter *meter, struct range range)
{
    if (meter->is_running && is_batch_over(meter) && !ranges_stop(meter))
        return false;
    if (!meter->is_running && !start(meter))
        return false;
    meter->ranges[meter->range_count++] = range;
    meter->measured++;
    return true;
}

static bool before_kernel(struct meter *meter, const struct launch *launch)
{
    const pmtap_host *host = meter->host;
    if (launch->is_graph)
        return ranges_stop(meter);
    if (!launch->kernel)
        return true;
    pmtap_id kernel = host->intern(host, launch->kernel, strlen(launch->kernel));
    meter->has_open_kernel =
        add_range(meter, (struct range){launch->token, launch->correlation, kernel});
    return meter->has_open_kernel;
}

void ranges_announce(struct meter *meter, uint64_t token)
{
    meter->announced_token = token;
    meter->host->emit(meter->host, &(pmtap_record){.size = sizeof(pmtap_record),
                                                   .kind = PMTAP_RECORD_VALUES,
                                                   .track = meter->device,
                                                   .token = token});
}

/* A range runs from a region's first launch to its end, or to a launch in another region. */
static bool before_region(struct meter *meter, const struct launch *launch)
{
    if (launch->token == meter->open_token)
        return true;
    if (launch->token)
        ranges_announce(meter, launch->token);
    if (!ranges_end_region(meter))
        return false;
    if (!launch->token)
        return true;
    if (!add_range(meter, (struct range){.token = launch->token}))
        return false;
    /* CUPTI would merge ranges of one name. */
    char name[24];
    snprintf(name, sizeof name, "%zu", meter->range_count);
    meter->open_token = launch->token;
    return CUPTI_CALL(&meter->problem, RangeProfilerPushRange,
                      &PARAMETERS(RangeProfiler_PushRange, .pRangeProfilerObject = meter->profiler,
                                  .pRangeName = name));
}

bool ranges_before(struct meter *meter, const struct launch *launch)
{
    return meter->request->mode == COUNTERS_KERNEL ? before_kernel(meter, launch)
                                                   : before_region(meter, launch);
}

void ranges_after(struct meter *meter, bool has_succeeded)
{
    meter->has_open_kernel = false;
    meter->range_count -= !has_succeeded;
}

void ranges_close(struct meter *meter)
{
    if (meter->is_running)
        cupti.RangeProfilerStop(
            &PARAMETERS(RangeProfiler_Stop, .pRangeProfilerObject = meter->profiler));
    if (meter->profiler)
        cupti.RangeProfilerDisable(
            &PARAMETERS(RangeProfiler_Disable, .pRangeProfilerObject = meter->profiler));
    meter->profiler = NULL;
}
