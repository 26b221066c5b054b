#include "analysis/roofline/roofline_counts.h"

#include "analysis/regions/comparison.h"
#include "analysis/roofline/roofline_point.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name, *roof;
} kinds[WORK_COUNTS] = {{"flops", "FP64"}, {"flops32", "FP32"}, {"bytes", "memory"}};

/* A counter of that name may have pushed the count aside. */
static uint32_t count_named(const struct dictionary *dictionary, const char *name)
{
    uint32_t found = metric_named(dictionary, text_of(name));
    if (!found || dictionary->metrics[found - 1].is_count)
        return found;
    char *longer = string_format("%s (count)", name);
    found = metric_named(dictionary, text_of(longer));
    free(longer);
    return found && dictionary->metrics[found - 1].is_count ? found : 0;
}

struct work_counts work_counts_of(const struct dictionary *dictionary)
{
    struct work_counts counts = {.dictionary = dictionary};
    for (enum work_count kind = COUNT_DOUBLE; kind < WORK_COUNTS; kind++)
        counts.metrics[kind] = count_named(dictionary, kinds[kind].name);
    return counts;
}

static const struct amount *count_in(const struct work_counts *counts, const struct row *row,
                                     enum work_count kind)
{
    return counts->metrics[kind] ? row_find(row, counts->metrics[kind] - 1) : NULL;
}

static long double size_in(const struct work_counts *counts, const struct row *row,
                           enum work_count kind)
{
    const struct amount *amount = count_in(counts, row, kind);
    return amount ? fabsl(amount->value) : 0;
}

long double counts_sum(const struct work_counts *counts, const struct row *row)
{
    return size_in(counts, row, COUNT_DOUBLE) + size_in(counts, row, COUNT_SINGLE) +
           size_in(counts, row, COUNT_BYTES);
}

bool counts_have_bytes(const struct work_counts *counts, const struct row *row)
{
    return count_in(counts, row, COUNT_BYTES);
}

/* Returns the count itself, which is absent if the side does not take it. */
static struct reading take_count(struct roofline_side *side, const struct work_counts *counts,
                                 const struct row *row, enum work_count kind, double kernel_ns)
{
    if (!count_in(counts, row, kind) || (kernel_ns > 0 && side->rate.standing != ABSENT))
        return reading_absent("");
    const uint32_t metric = counts->metrics[kind] - 1;
    const struct reading count = comparison_reading(row, counts->dictionary, metric);
    const struct reading time =
        kernel_ns > 0 ? reading_doubted(reading_measured(kernel_ns),
                                        "the program's counts are taken to be its kernels' work")
                      : comparison_time(row, metric);
    side->rate = time.value > 0 ? reading_derived(count.value * 1e9 / time.value, time, count)
                                : reading_absent("the time that it covers is unknown");
    side->roof = text_of(kinds[kind].roof);
    side->peak = reading_absent("a device's peaks come with the counters of its groups");
    return count;
}

void point_take_counts(struct roofline_point *point, const struct work_counts *counts,
                       const struct row *row, double kernel_ns, bool lacks_bytes_below)
{
    const bool is_single = !count_in(counts, row, COUNT_DOUBLE) ||
                           size_in(counts, row, COUNT_SINGLE) > size_in(counts, row, COUNT_DOUBLE);
    const struct reading flops = take_count(&point->compute, counts, row,
                                            is_single ? COUNT_SINGLE : COUNT_DOUBLE, kernel_ns);
    struct reading bytes = take_count(&point->memory, counts, row, COUNT_BYTES, kernel_ns);
    if (flops.standing == ABSENT && bytes.standing == ABSENT)
        return;
    if (flops.standing != ABSENT)
        point->work_unit = text_of("FLOP");
    if (bytes.standing != ABSENT && lacks_bytes_below) {
        const char *doubt = "some regions below it count flops and no bytes";
        bytes = reading_doubted(bytes, doubt);
        point->memory.rate = reading_doubted(point->memory.rate, doubt);
    }
    /* The ratio of two counts has none of the doubts about their time. */
    const struct reading work = point->compute.rate, traffic = point->memory.rate;
    const bool has_both = work.standing != ABSENT && work.value >= 0 &&
                          traffic.standing != ABSENT && traffic.value > 0;
    point->intensity =
        has_both ? reading_derived(work.value / traffic.value, flops, bytes) : reading_absent("");
}
