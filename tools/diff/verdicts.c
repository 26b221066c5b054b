#include "diff/verdicts.h"

#include "reader/memory.h"

#include <math.h>

#define SLIGHT_SHARE 0.01 /* of the run */

const char *change_name(enum change change)
{
    static const char *const names[] = {
        [CHANGE_NONE] = "none",     [CHANGE_ABSENT] = "absent",
        [CHANGE_ADDED] = "added",   [CHANGE_REMOVED] = "removed",
        [CHANGE_SAME] = "same",     [CHANGE_WITHIN_SPREAD] = "within spread",
        [CHANGE_BETTER] = "better", [CHANGE_WORSE] = "worse",
        [CHANGE_HIGHER] = "higher", [CHANGE_LOWER] = "lower"};
    return names[change];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_SKIPPED] = "skipped",
                                        [VERDICT_PASSED] = "passed",
                                        [VERDICT_UNDECIDED] = "undecided",
                                        [VERDICT_REGRESSED] = "regressed"};
    return names[verdict];
}

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

/* How many values to leave out at each end, so that the rest hold the true median with a chance of
 * 90% whatever their distribution. The number of values below that median is binomial. */
static size_t outliers_of(size_t count)
{
    long double term = powl(0.5L, count), tail = term;
    for (size_t outliers = 0;; outliers++) {
        term *= (long double)(count - outliers) / (long double)(outliers + 1);
        tail += term;
        if (tail > 0.05L || term == 0)
            return outliers;
    }
}

static void settle_sample(struct sample *sample, size_t runs)
{
    size_t count = sample->count;
    if (!sample->runs)
        sample->reading = reading_absent("it did not run");
    if (!count)
        return;
    array_sort(sample->values, count, sizeof *sample->values, ascending);
    if (sample->reading.standing != ESTIMATED)
        sample->reading =
            reading_doubted(reading_measured(0), count < runs ? "only some runs have it" : NULL);
    sample->reading.value =
        ((long double)sample->values[(count - 1) / 2] + sample->values[count / 2]) / 2;
    size_t outliers = outliers_of(count);
    sample->low = sample->values[outliers];
    sample->high = sample->values[count - 1 - outliers];
}

static enum change change_of(const struct item *item, enum preference better)
{
    const struct sample *a = &item->sides[SIDE_A], *b = &item->sides[SIDE_B];
    if (!a->applies && !b->applies)
        return CHANGE_NONE;
    if (!a->runs || !b->runs)
        return a->runs ? CHANGE_REMOVED : CHANGE_ADDED;
    if (!a->count || !b->count)
        return CHANGE_ABSENT;
    if (item->difference == 0)
        return CHANGE_SAME;
    if (a->low <= b->high && b->low <= a->high)
        return CHANGE_WITHIN_SPREAD;
    if (better == BETTER_UNKNOWN)
        return item->difference > 0 ? CHANGE_HIGHER : CHANGE_LOWER;
    return (item->difference > 0) == (better == BETTER_HIGHER) ? CHANGE_BETTER : CHANGE_WORSE;
}

static double percent_from(long double a, long double b)
{
    return a == b ? 0 : a == 0 ? copysign(INFINITY, (double)b) : (double)(100 * (b - a) / fabsl(a));
}

static void settle_item(const struct diff *diff, struct item *item)
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        settle_sample(&item->sides[side], diff->conditions.runs[side]);
    item->difference = item->percent = NAN;
    if (item->sides[SIDE_A].count && item->sides[SIDE_B].count) {
        long double a = item->sides[SIDE_A].reading.value, b = item->sides[SIDE_B].reading.value;
        item->difference = (double)(b - a);
        item->percent = percent_from(a, b);
    }
    item->change = change_of(item, diff->quantity.better);
}

bool item_is_too_short(const struct diff *diff, const struct item *item)
{
    double least = (double)diff->options.min_ns;
    return item->sides[SIDE_A].ns < least && item->sides[SIDE_B].ns < least;
}

static bool is_past_limit(const struct diff *diff, const struct item *item, long double value_of_b)
{
    double percent = percent_from(item->sides[SIDE_A].reading.value, value_of_b);
    return (diff->quantity.better == BETTER_HIGHER ? -percent : percent) >
           diff->options.limit_percent;
}

/* Noise slows a run down, and seldom speeds it up. So one slow run of A may hide a regression, but
 * a good run of B speaks against one. */
static bool may_hide_regression(const struct diff *diff, const struct item *item)
{
    const struct sample *b = &item->sides[SIDE_B];
    return is_past_limit(diff, item, diff->quantity.better == BETTER_HIGHER ? b->high : b->low);
}

static bool is_slight(const struct diff *diff, const struct item *item)
{
    return item_ns(item) < SLIGHT_SHARE * diff->longest_ns;
}

/* Whether a row that is judged includes the cost of an added one. Callers are judged first. */
static bool is_judged_above(const struct diff *diff, const struct item *item)
{
    const struct item *above = item->symbol ? diff_total(diff) : item;
    while (above && above->change == CHANGE_ADDED)
        above = above->parent ? &diff->regions.all[above->parent - 1] : NULL;
    return above && above->verdict != VERDICT_SKIPPED &&
           quantity_includes_children(&diff->quantity);
}

static enum verdict hindered(const struct diff *diff, struct item *item, enum obstacle obstacle)
{
    if (diff_allows(diff, obstacle))
        return VERDICT_SKIPPED;
    item->obstacle = obstacle;
    return VERDICT_UNDECIDED;
}

static enum verdict judge(const struct diff *diff, struct item *item)
{
    if (!diff->options.has_gate || item->change == CHANGE_NONE || item_is_too_short(diff, item))
        return VERDICT_SKIPPED;
    if (item->change == CHANGE_ADDED)
        return is_slight(diff, item) || is_judged_above(diff, item)
                   ? VERDICT_SKIPPED
                   : hindered(diff, item, OBSTACLE_ADDED);
    /* It may have been renamed, or the program may have given up before it. */
    if (item->change == CHANGE_REMOVED)
        return is_slight(diff, item) ? VERDICT_SKIPPED : hindered(diff, item, OBSTACLE_REMOVED);
    if (item->change == CHANGE_ABSENT)
        return hindered(diff, item, OBSTACLE_ABSENT);
    if (item_is_estimated(item) && !diff_allows(diff, OBSTACLE_ESTIMATED))
        return hindered(diff, item, OBSTACLE_ESTIMATED);
    /* Ranks that only look in would dilute the mean. */
    if (item->sides[SIDE_A].members != item->sides[SIDE_B].members &&
        !diff_allows(diff, OBSTACLE_RANKS))
        return hindered(diff, item, OBSTACLE_RANKS);
    if (!is_past_limit(diff, item, item->sides[SIDE_B].reading.value))
        return VERDICT_PASSED;
    if (item->change != CHANGE_WITHIN_SPREAD)
        return VERDICT_REGRESSED;
    return diff_allows(diff, OBSTACLE_SPREAD) || !may_hide_regression(diff, item)
               ? VERDICT_PASSED
               : hindered(diff, item, OBSTACLE_SPREAD);
}

static void settle_items(struct diff *diff, struct items *items)
{
    for (size_t i = 0; i < items->count; i++) {
        struct item *item = &items->all[i];
        settle_item(diff, item);
        item->obstacle = OBSTACLE_NONE;
        item->verdict = judge(diff, item);
        diff->verdicts[item->verdict]++;
    }
}

static enum verdict verdict_of_all(const struct diff *diff)
{
    if (!diff->options.has_gate)
        return VERDICT_SKIPPED;
    for (size_t i = 0; i < diff->conditions.count; i++)
        if (!diff_allows(diff, diff->conditions.mismatches[i].kind))
            return VERDICT_UNDECIDED;
    if (diff->verdicts[VERDICT_REGRESSED])
        return VERDICT_REGRESSED;
    return diff->verdicts[VERDICT_UNDECIDED] || !diff->verdicts[VERDICT_PASSED] ? VERDICT_UNDECIDED
                                                                                : VERDICT_PASSED;
}

void diff_reach_verdicts(struct diff *diff)
{
    settle_items(diff, &diff->regions);
    settle_items(diff, &diff->work);
    diff->verdict = verdict_of_all(diff);
}
