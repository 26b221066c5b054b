#include "analysis/regions/comparison.h"

#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

static void widen(struct extremes *extremes, uint64_t ns, uint64_t unsure_ns, struct member member,
                  bool is_first)
{
    if (is_first || ns + unsure_ns < extremes->least_ns) {
        extremes->least_ns = ns + unsure_ns;
        extremes->least_at = member;
    }
    if (is_first || ns > extremes->most_ns) {
        extremes->most_ns = ns;
        extremes->most_at = member;
    }
}

/* Any part of a row's time is taken to be divided as all of it is. */
static uint64_t self_part_of(const struct row *row, uint64_t ns)
{
    return row->self_ns >= row->time_ns ? ns
                                        : (uint64_t)((__uint128_t)row->self_ns * ns / row->time_ns);
}

uint64_t elapsed_self_ns(const struct row *row)
{
    return self_part_of(row, row->elapsed_ns);
}

static void add_to_spread(struct spread *spread, const struct row *row, struct member member,
                          uint64_t wall_ns)
{
    uint64_t self_ns = elapsed_self_ns(row);
    uint64_t unsure_ns = row->unsure_ns;
    if (is_loose_bound((double)row->elapsed_ns, (double)row->ceiling_ns)) {
        unsure_ns = self_part_of(row, row->ceiling_ns) - self_ns;
        spread->has_loose_bound = true;
    }
    widen(&spread->time, row->elapsed_ns, 0, member, !spread->members);
    widen(&spread->self, self_ns, unsure_ns, member, !spread->members);
    double outside_share = wall_ns ? ((double)self_ns - (double)unsure_ns) / (double)wall_ns : 1;
    if (!spread->members || outside_share < spread->least_outside_share)
        spread->least_outside_share = outside_share;
    spread->members++;
    spread->ranks += member.rank != NO_RANK;
    spread->traced += row->device.is_traced;
    spread->charged += row->device.is_charged;
    spread->most_threads = larger(spread->most_threads, row->threads);
    spread->most_slots = larger(spread->most_slots, row->slots);
    double deviation = (double)row->elapsed_ns - spread->mean_ns;
    spread->mean_ns += deviation / spread->members;
    spread->squared_deviations += deviation * ((double)row->elapsed_ns - spread->mean_ns);
    spread->mean_wall_ns += ((double)wall_ns - spread->mean_wall_ns) / spread->members;
    spread->mean_self_ns += ((double)self_ns - spread->mean_self_ns) / spread->members;
    spread->mean_unsure_ns += ((double)unsure_ns - spread->mean_unsure_ns) / spread->members;
    spread->mean_longest_self_ns +=
        ((double)self_part_of(row, row->longest_ns) - spread->mean_longest_self_ns) /
        spread->members;
}

static void count_sources(struct row *sum, const struct row *row,
                          const struct dictionary *dictionary)
{
    for (size_t i = 0; i < row->amount_count; i++) {
        const struct amount *amount = &row->amounts[i];
        struct amount *total = row_amount(sum, amount->metric);
        if (amount->own.read || amount->measurements.count ||
            dictionary->metrics[amount->metric].is_count) {
            total->sources++;
            total->sources_ns += (double)row->elapsed_ns;
            total->sources_ceiling_ns += (double)row->ceiling_ns;
        } else {
            total->value -= amount->value; /* only its children's, so no part of the mean */
            total->measurements.weight -= amount->measurements.weight;
        }
    }
}

void comparison_add(struct comparison *comparison, const struct totals *totals,
                    const struct dictionary *dictionary, struct member member)
{
    const struct row *whole = totals_find(totals, WHOLE_PROCESS);
    for (size_t i = 0; i < totals->count; i++) {
        const struct row *row = &totals->rows[i];
        struct row *sum = totals_row(&comparison->sums, row->path);
        if (comparison->count < comparison->sums.count)
            (void)APPEND(comparison->spreads, comparison->count);
        row_merge(sum, row, MERGE_CALLS | MERGE_VALUES);
        count_sources(sum, row, dictionary);
        if (row->calls)
            add_to_spread(&comparison->spreads[sum - comparison->sums.rows], row, member,
                          whole->elapsed_ns);
    }
}

void comparison_free(struct comparison *comparison)
{
    totals_free(&comparison->sums);
    free(comparison->spreads);
    *comparison = (struct comparison){0};
}

size_t *comparison_order(const struct comparison *comparison, const struct dictionary *dictionary)
{
    double *means = allocate(comparison->count, sizeof *means);
    for (size_t i = 0; i < comparison->count; i++)
        means[i] = comparison->spreads[i].mean_ns;
    size_t *order = totals_order(&comparison->sums, dictionary, means);
    free(means);
    return order;
}

double spread_deviation_ns(const struct spread *spread)
{
    return spread->members ? sqrt(fmax(spread->squared_deviations, 0) / spread->members) : 0;
}

struct reading comparison_reading(const struct row *row, const struct dictionary *dictionary,
                                  uint32_t metric)
{
    struct text reason = names_text(&dictionary->names, dictionary->metrics[metric].reason);
    struct reading reading = row_reading(row, dictionary, metric, reason);
    if (reading.standing != ABSENT && !dictionary->metrics[metric].is_level)
        reading.value /= larger(row_find(row, metric)->sources, 1);
    return reading;
}

struct reading comparison_time(const struct row *row, uint32_t metric)
{
    const struct amount *amount = row_find(row, metric);
    double ns = (double)row->elapsed_ns, ceiling_ns = (double)row->ceiling_ns;
    if (amount && amount->sources) {
        ns = amount->sources_ns / amount->sources;
        ceiling_ns = amount->sources_ceiling_ns / amount->sources;
    }
    if (!is_loose_bound(ns, ceiling_ns))
        return reading_measured(ns);
    return reading_doubted(reading_measured(ns), "assumes that threads ran side by side; if they "
                                                 "took turns, times are longer and rates lower");
}

struct reading comparison_reading_over(const struct row *row, const struct dictionary *dictionary,
                                       uint32_t metric, long double ns)
{
    struct reading reading = comparison_reading(row, dictionary, metric);
    long double own_ns = comparison_time(row, metric).value;
    if (own_ns > 0 && ns > 0 && !dictionary->metrics[metric].is_of_device)
        reading.value *= ns / own_ns;
    return reading;
}

struct reading reading_timed(struct reading reading, struct reading time)
{
    if (time.standing != ESTIMATED || reading.standing == ABSENT)
        return reading;
    reading = reading_doubted(reading, time.reason.bytes);
    reading.reason = time.reason;
    return reading;
}
