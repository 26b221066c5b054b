/* Whether a figure of a row is measured, estimated or absent, and why. */
#include "analysis/regions/totals.h"

#include "reader/ticks.h"

#include <float.h>
#include <math.h>

const char *standing_name(enum standing standing)
{
    return standing == MEASURED ? "measured" : standing == ESTIMATED ? "estimated" : "absent";
}

static struct reading absent(struct text reason, const char *otherwise)
{
    return (struct reading){ABSENT, .reason = reason.length ? reason : text_of(otherwise)};
}

static struct reading counter_reading(const struct row *row, const struct amount *amount,
                                      struct text reason)
{
    /* Negative only where a worker's estimate exceeds that of the region it was taken from. */
    struct reading reading = {ESTIMATED, fmaxl(amount->value, 0), 1, reason};
    uint64_t calls = capped_sum(row->calls, row->joined_calls);
    double weight = amount->own.weight + amount->joined.weight;
    if (weight < (double)calls)
        reading.coverage = weight / (double)calls;
    bool is_partial = capped_sum(amount->own.read, amount->joined.read) < calls;
    bool is_scaled = amount->is_scaled || amount->joined.weight < (double)amount->joined.read;
    if (is_partial)
        reading.reason = text_of(is_scaled ? "read in only some calls, and scaled for multiplexing"
                                           : "read in only some calls; not scaled up");
    else if (is_scaled)
        reading.reason = text_of("multiplexed; scaled by the time enabled over the time running");
    else if (!amount->is_estimate)
        reading = (struct reading){MEASURED, reading.value, 1, text_of("")};
    else if (!reason.length)
        reading.reason = text_of("its backend estimates it");
    return reading;
}

/* The reading thread's calls have the events of those that other threads made below them. */
static struct reading process_counter_reading(struct row row, struct amount amount,
                                              struct text reason)
{
    if (!amount.own.read)
        return reading_absent("the whole process's count is read only in the main thread's "
                              "finished calls");
    row.joined_calls = 0;
    amount.joined = (struct coverage){0};
    struct reading reading = counter_reading(&row, &amount, reason);
    if (amount.own.read < row.calls && row.threads > 1)
        reading.reason = text_of("the whole process's count, during the main thread's calls");
    return reading;
}

static struct reading count_reading(const struct row *row, long double value)
{
    static const char *const reasons[] = {
        [COUNTS_LACK_PATHS] = "some amounts may be missing for lack of paths; raise max_paths",
        [COUNTS_LACK_THREADS] = "threads without a slot were not counted; raise max_threads",
        [COUNTS_LACK_PATHS | COUNTS_LACK_THREADS] =
            "some amounts may be missing or misplaced; raise max_paths and max_threads",
    };
    unsigned lacks = row->count_doubts & (COUNTS_LACK_PATHS | COUNTS_LACK_THREADS);
    bool is_misplaced = row->count_doubts & COUNTS_MISPLACED && row->path != WHOLE_PROCESS;
    if (!lacks && !is_misplaced)
        return (struct reading){MEASURED, value, 1, text_of("")};
    const char *reason = lacks ? reasons[lacks | (is_misplaced ? COUNTS_LACK_PATHS : 0)]
                               : "some amounts were summed outside their region; raise max_paths";
    return (struct reading){ESTIMATED, value, NAN, text_of(reason)};
}

struct reading reading_doubted(struct reading reading, const char *reason)
{
    if (reading.standing != MEASURED || !reason)
        return reading;
    return (struct reading){ESTIMATED, reading.value, NAN, text_of(reason)};
}

void reading_add(struct reading *sum, struct reading more, size_t *count)
{
    if (!(*count)++) {
        *sum = more;
    } else if (sum->standing == ABSENT || more.standing == ABSENT) {
        *sum = reading_doubted(more.standing == ABSENT ? *sum : more, "some devices have none");
    } else {
        more.value += sum->value;
        sum->value = more.value;
        if (more.standing > sum->standing)
            *sum = more;
    }
}

struct reading device_time_reading(const struct device_use *use)
{
    if (!use->is_traced)
        return reading_absent("no device activity was traced");
    return reading_doubted(reading_measured(device_use_ns(use)), use->doubt);
}

struct reading energy_reading(const struct device_use *use)
{
    const char *reason = use->energy_reason ? use->energy_reason : "no device was measured";
    if (!use->is_charged)
        return reading_absent(reason);
    return reading_doubted(reading_measured(use->joules), reason);
}

struct reading device_counter_reading(const struct amount *amount, const struct metric *metric,
                                      uint64_t wanted, struct text reason)
{
    if (!amount || !amount->measurements.count)
        return reading_absent("not measured in any of its calls");
    const struct measurements *taken = &amount->measurements;
    struct reading reading =
        reading_measured(amount->value / (metric->is_level ? taken->weight : 1));
    if (!(fabsl(reading.value) <= DBL_MAX))
        return reading_absent("the sum is too large to hold");
    if (taken->count < wanted) {
        reading = reading_doubted(reading, metric->is_level || taken->are_scaled
                                               ? "measured in only some calls; sums are scaled up"
                                               : "measured in only some calls; not scaled up");
        reading.coverage = (double)taken->count / (double)wanted;
    } else if (taken->are_estimates) {
        reading.standing = ESTIMATED;
        reading.reason = reason.length ? reason : text_of("its backend estimates it");
    }
    return reading;
}

static struct reading region_counter_reading(const struct device_use *use,
                                             const struct amount *amount,
                                             const struct metric *metric, struct text reason)
{
    bool is_of_kernels = amount->measurements.are_of_kernels;
    struct reading reading = device_counter_reading(
        amount, metric, is_of_kernels ? use->calls[KERNELS] : use->measurements, reason);
    return reading_doubted(reading, use->is_unfinished ? use->doubt : NULL);
}

struct reading node_part_reading(const struct amount *amount)
{
    const struct measurements *parts = &amount->measurements;
    if (!parts->count)
        return reading_absent(parts->absence ? parts->absence : "not measured in this region");
    if (!(fabsl(amount->value) <= DBL_MAX))
        return reading_absent("the sum is too large to hold");
    return (struct reading){
        ESTIMATED, fmaxl(amount->value, 0),
        parts->weight > parts->ns ? parts->ns / parts->weight : 1,
        text_of("a part of the node's, spread over time and divided equally among its processes")};
}

struct reading row_reading(const struct row *row, const struct dictionary *dictionary,
                           uint32_t metric, struct text reason)
{
    const struct amount *amount = row_find(row, metric);
    if (!amount)
        return absent(reason, "not measured in this region");
    if (!(fabsl(amount->value) <= DBL_MAX))
        return absent(text_of(""), "the sum is too large to hold");
    if (dictionary->metrics[metric].is_of_device)
        return region_counter_reading(&row->device, amount, &dictionary->metrics[metric], reason);
    if (dictionary->metrics[metric].is_of_node && !amount->own.read)
        return node_part_reading(amount);
    if (dictionary->metrics[metric].is_count)
        return count_reading(row, amount->value);
    if (dictionary->paths[row->path].library && !amount->own.read)
        return reading_absent("a library's call reads no counters; its caller's include it");
    if (dictionary->metrics[metric].is_of_process && (amount->own.read || !amount->was_unscheduled))
        return process_counter_reading(*row, *amount, reason);
    if (amount->own.read)
        return counter_reading(row, amount, reason);
    return absent(text_of(""), amount->was_unscheduled
                                   ? "not counted: it never had a hardware counter in this region"
                                   : "not read in any finished call of this region");
}
