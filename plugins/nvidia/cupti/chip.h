/* What CUPTI knows of a chip's metrics. It allocates. */
#ifndef PMTAP_NVIDIA_CHIP_H
#define PMTAP_NVIDIA_CHIP_H

#include "library.h"
#include "request.h"

struct chip {
    const char *name; /* such as GH100 */
    CUpti_ProfilerType profiler;
};

/* After library_start_counters. */
bool chip_of_device(struct chip *chip, uint32_t ordinal, enum counter_mode mode,
                    struct problem *problem);

/* Metrics, and how the hardware is set up for them. */
struct recipe {
    CUpti_Profiler_Host_Object *evaluator;
    uint8_t *image;
    size_t image_size, passes;
};

/* Whether this process may count now. Unless sampling, it needs a current context. */
bool chip_try(const struct chip *chip, uint32_t ordinal, struct problem *problem);

/* False if CUPTI cannot work. If the chip lacks a metric, true with 0 passes. */
bool chip_make_recipe(const struct chip *chip, const char **names, size_t count,
                      struct recipe *recipe, struct problem *problem);
void recipe_free(struct recipe *recipe);

/* The kind and the unit of one of the recipe's metrics, and a line about it or null. */
void recipe_describe(const struct recipe *recipe, pmtap_metric *metric, char *unit,
                     size_t unit_size, const char **help);

/* Each metric, with its most usual suffix. */
void chip_offer_metrics(const struct chip *chip, pmtap_offer offer, void *listener);

#endif
