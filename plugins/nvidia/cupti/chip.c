#include "chip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool chip_of_device(struct chip *chip, uint32_t ordinal, enum counter_mode mode,
                    struct problem *problem)
{
    __auto_type naming = PARAMETERS(Device_GetChipName, .deviceIndex = ordinal);
    if (!CUPTI_CALL(problem, DeviceGetChipName, &naming))
        return false;
    *chip =
        (struct chip){.name = naming.pChipName,
                      .profiler = mode == COUNTERS_SAMPLING ? CUPTI_PROFILER_TYPE_PM_SAMPLING
                                                            : CUPTI_PROFILER_TYPE_RANGE_PROFILER};
    return true;
}

/* With a null image, it learns the size. */
static bool ask_availability(const struct chip *chip, uint32_t ordinal, uint8_t *image,
                             size_t *size, struct problem *problem)
{
    __auto_type of_device =
        PARAMETERS(PmSampling_GetCounterAvailability, .deviceIndex = ordinal,
                   .pCounterAvailabilityImage = image, .counterAvailabilityImageSize = *size);
    __auto_type of_context =
        GROWN_PARAMETERS(Profiler_GetCounterAvailability, pCounterAvailabilityImage,
                         .pCounterAvailabilityImage = image, .counterAvailabilityImageSize = *size);
    bool is_sampling = chip->profiler == CUPTI_PROFILER_TYPE_PM_SAMPLING;
    bool is_known = is_sampling ? CUPTI_CALL(problem, PmSamplingGetCounterAvailability, &of_device)
                                : CUPTI_CALL(problem, ProfilerGetCounterAvailability, &of_context);
    *size = is_sampling ? of_device.counterAvailabilityImageSize
                        : of_context.counterAvailabilityImageSize;
    return is_known;
}

/* The image itself is not used: a context's leaves out PCIe and NVLink, and the plan would differ
 * from the one that `pmtap run` has checked. */
bool chip_try(const struct chip *chip, uint32_t ordinal, struct problem *problem)
{
    size_t size = 0;
    if (!ask_availability(chip, ordinal, NULL, &size, problem))
        return false;
    uint8_t *image = size ? malloc(size) : NULL;
    bool works = !image || ask_availability(chip, ordinal, image, &size, problem);
    free(image);
    return works;
}

static bool make_evaluator(const struct chip *chip, struct recipe *recipe, struct problem *problem)
{
    __auto_type start = GROWN_PARAMETERS(Profiler_Host_Initialize, pHostObject,
                                         .profilerType = chip->profiler, .pChipName = chip->name);
    *recipe = (struct recipe){0};
    if (!CUPTI_CALL(problem, ProfilerHostInitialize, &start))
        return false;
    recipe->evaluator = start.pHostObject;
    return true;
}

static bool make_image(struct recipe *recipe, struct problem *problem)
{
    __auto_type size =
        PARAMETERS(Profiler_Host_GetConfigImageSize, .pHostObject = recipe->evaluator);
    if (!CUPTI_CALL(problem, ProfilerHostGetConfigImageSize, &size))
        return false;
    recipe->image_size = size.configImageSize;
    recipe->image = malloc(recipe->image_size);
    if (!recipe->image)
        return problem_set(problem, PMTAP_E_FULL, NULL, "there is too little memory");
    __auto_type passes = PARAMETERS(Profiler_Host_GetNumOfPasses, .pConfigImage = recipe->image,
                                    .configImageSize = recipe->image_size);
    bool is_made =
        CUPTI_CALL(problem, ProfilerHostGetConfigImage,
                   &PARAMETERS(Profiler_Host_GetConfigImage, .pHostObject = recipe->evaluator,
                               .configImageSize = recipe->image_size,
                               .pConfigImage = recipe->image)) &&
        CUPTI_CALL(problem, ProfilerHostGetNumOfPasses, &passes);
    /* A device's constant needs no pass. */
    recipe->passes = passes.numOfPasses ? passes.numOfPasses : 1;
    return is_made;
}

bool chip_make_recipe(const struct chip *chip, const char **names, size_t count,
                      struct recipe *recipe, struct problem *problem)
{
    if (!make_evaluator(chip, recipe, problem))
        return false;
    __auto_type metrics = PARAMETERS(Profiler_Host_ConfigAddMetrics, .numMetrics = count,
                                     .pHostObject = recipe->evaluator, .ppMetricNames = names);
    if (cupti.ProfilerHostConfigAddMetrics(&metrics) != CUPTI_SUCCESS ||
        make_image(recipe, problem))
        return true;
    recipe_free(recipe);
    return false;
}

void recipe_free(struct recipe *recipe)
{
    if (recipe->evaluator)
        cupti.ProfilerHostDeinitialize(
            &PARAMETERS(Profiler_Host_Deinitialize, .pHostObject = recipe->evaluator));
    free(recipe->image);
    *recipe = (struct recipe){0};
}

/* A count, and the most that it could have been, add up over calls. Rates and shares do not. */
static bool adds_up(const char *name)
{
    const char *suffix = strrchr(name, '.');
    static const char *const suffixes[] = {".sum", ".avg", ".peak_sustained_elapsed",
                                           ".peak_sustained_active"};
    for (size_t i = 0; suffix && i < sizeof suffixes / sizeof *suffixes; i++) {
        if (strcmp(suffix, suffixes[i]) == 0)
            return true;
    }
    return false;
}

void recipe_describe(const struct recipe *recipe, pmtap_metric *metric, char *unit,
                     size_t unit_size, const char **help)
{
    __auto_type facts =
        GROWN_PARAMETERS(Profiler_Host_GetMetricProperties, metricType,
                         .pHostObject = recipe->evaluator, .pMetricName = metric->name);
    bool is_known = cupti.ProfilerHostGetMetricProperties(&facts) == CUPTI_SUCCESS;
    const char *dimension = is_known && facts.pDimUnit ? facts.pDimUnit : "";
    const char *base = strncmp(dimension, "byte", 4) == 0     ? "B"
                       : strcmp(dimension, "nanosecond") == 0 ? "ns"
                                                              : "";
    if (strstr(metric->name, ".pct"))
        snprintf(unit, unit_size, "%%");
    else if (strstr(metric->name, ".per_second"))
        snprintf(unit, unit_size, "%s/s", base);
    else
        snprintf(unit, unit_size, "%s", strstr(metric->name, ".per_") ? "" : base);
    metric->unit = *unit ? unit : NULL;
    metric->kind = adds_up(metric->name) ? PMTAP_METRIC_DELTA : PMTAP_METRIC_GAUGE;
    *help = is_known ? facts.pDescription : NULL;
}

void chip_offer_metrics(const struct chip *chip, pmtap_offer offer, void *listener)
{
    static const char *const suffixes[] = {[CUPTI_METRIC_TYPE_COUNTER] = ".sum",
                                           [CUPTI_METRIC_TYPE_RATIO] = ".ratio",
                                           [CUPTI_METRIC_TYPE_THROUGHPUT] =
                                               ".avg.pct_of_peak_sustained_elapsed"};
    struct recipe recipe;
    struct problem unused;
    if (!make_evaluator(chip, &recipe, &unused))
        return;
    for (size_t type = 0; type < sizeof suffixes / sizeof *suffixes; type++) {
        __auto_type bases =
            PARAMETERS(Profiler_Host_GetBaseMetrics, .pHostObject = recipe.evaluator,
                       .metricType = (CUpti_MetricType)type);
        if (cupti.ProfilerHostGetBaseMetrics(&bases) != CUPTI_SUCCESS)
            continue;
        for (size_t i = 0; i < bases.numMetrics; i++) {
            char name[256];
            snprintf(name, sizeof name, "%s%s", bases.ppMetricNames[i], suffixes[type]);
            __auto_type facts =
                GROWN_PARAMETERS(Profiler_Host_GetMetricProperties, metricType,
                                 .pHostObject = recipe.evaluator, .pMetricName = name);
            bool is_known = cupti.ProfilerHostGetMetricProperties(&facts) == CUPTI_SUCCESS;
            offer(listener, name, is_known ? facts.pDescription : NULL);
        }
    }
    recipe_free(&recipe);
}
