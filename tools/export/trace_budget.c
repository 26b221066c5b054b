#include "export/trace_budget.h"

#include "reader/memory.h"
#include "reader/ticks.h"

#include <stdlib.h>

/* Bytes of the viewer's memory. */
#define SLICE_WEIGHT 150u
#define ARGUMENT_WEIGHT 100u

/* Points get what slices leave, and at least this fraction of the limit. */
#define POINT_DIVISOR 5

/* Durations in one class differ by less than 1 part in 2^PRECISION. */
#define PRECISION 8
#define DURATION_CLASSES ((65u - PRECISION) << PRECISION)
#define SERIES_BITS 16
#define SERIES_CLASSES (1u << SERIES_BITS)

/* Takes `quota` of `count` items, evenly spread. A quota of `count` takes late arrivals too. */
struct share {
    uint64_t count, weight, quota, credit;
};

void budget_start(struct budget *budget, uint64_t limit, bool weighs_baggage)
{
    *budget = (struct budget){
        .limit = limit < UINT64_MAX / SLICE_WEIGHT ? limit : 0,
        .weighs_baggage = weighs_baggage,
        .durations = allocate(DURATION_CLASSES, sizeof *budget->durations),
        .series = allocate(SERIES_CLASSES, sizeof *budget->series),
    };
}

void budget_free(struct budget *budget)
{
    free(budget->durations);
    free(budget->series);
}

static uint32_t class_of(uint64_t duration)
{
    uint32_t shift = 63 - PRECISION - (uint32_t)__builtin_clzll(duration | 1u << PRECISION);
    return (shift << PRECISION) + (uint32_t)(duration >> shift);
}

static void count_in(const struct budget *budget, struct share *share, struct baggage baggage)
{
    share->count++;
    share->weight += SLICE_WEIGHT;
    if (budget->weighs_baggage)
        share->weight += baggage.arguments * ARGUMENT_WEIGHT + baggage.bytes;
}

static void allow(struct share *share, uint64_t weight)
{
    share->quota = weight >= share->weight
                       ? share->count
                       : (uint64_t)((__uint128_t)share->count * weight / share->weight);
}

static bool share_takes(struct share *share, uint32_t count)
{
    if (share->quota == share->count)
        return true;
    share->credit += share->quota;
    if (share->credit < count * share->count)
        return false;
    share->credit -= count * share->count;
    return true;
}

/* Returns the weight that is left over. */
static uint64_t settle_slices(struct budget *budget, uint64_t room)
{
    uint32_t cutoff = DURATION_CLASSES - 1;
    for (; cutoff && budget->durations[cutoff].weight <= room; cutoff--)
        room -= budget->durations[cutoff].weight;
    budget->cutoff = cutoff;
    allow(&budget->durations[cutoff], room);
    return capped_difference(room, budget->durations[cutoff].weight);
}

static uint64_t weight_with_cap(const struct budget *budget, uint64_t cap)
{
    uint64_t total = 0;
    for (size_t i = 0; i < SERIES_CLASSES; i++)
        total += budget->series[i].weight < cap ? budget->series[i].weight : cap;
    return total;
}

/* Finds the highest weight that every series can be allowed. */
static void settle_points(struct budget *budget, uint64_t room)
{
    uint64_t cap = UINT64_MAX;
    if (weight_with_cap(budget, cap) > room) {
        cap = 0;
        for (uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(room | 1)); bit; bit >>= 1)
            cap |= weight_with_cap(budget, cap | bit) <= room ? bit : 0;
    }
    for (struct share *share = budget->series; share < budget->series + SERIES_CLASSES; share++) {
        if (!share->count)
            continue;
        allow(share, cap);
        share->quota = larger(share->quota, 1);
        share->credit = share->count - share->quota; /* so that the first is taken */
    }
}

void budget_settle(struct budget *budget)
{
    uint64_t room = budget->limit ? budget->limit * SLICE_WEIGHT : UINT64_MAX;
    settle_points(budget, larger(settle_slices(budget, room), room / POINT_DIVISOR));
    budget->is_settled = true;
}

bool budget_may_take(const struct budget *budget, uint64_t duration)
{
    return class_of(duration) >= budget->cutoff;
}

bool budget_rations(const struct budget *budget, uint64_t duration)
{
    const struct share *share = &budget->durations[budget->cutoff];
    return share->quota < share->count && class_of(duration) == budget->cutoff;
}

bool budget_takes_slice(struct budget *budget, uint64_t duration, struct baggage baggage,
                        uint32_t count)
{
    uint32_t bucket = class_of(duration);
    if (!budget->is_settled) {
        count_in(budget, &budget->durations[bucket], baggage);
        return false;
    }
    bool is_taken = bucket == budget->cutoff ? share_takes(&budget->durations[bucket], count)
                                             : bucket > budget->cutoff || !count;
    budget->slices.offered++;
    budget->slices.taken += is_taken;
    if (!is_taken)
        budget->longest_left_out = larger(budget->longest_left_out, duration);
    return is_taken;
}

static struct share *share_of(const struct budget *budget, uint64_t series)
{
    uint64_t mixed = (series ^ series >> 31) * 0x9e3779b97f4a7c15u;
    return &budget->series[mixed >> (64 - SERIES_BITS)];
}

uint64_t budget_points_allowed(const struct budget *budget, uint64_t series)
{
    return share_of(budget, series)->quota;
}

bool budget_takes_point(struct budget *budget, uint64_t series, struct baggage baggage)
{
    struct share *share = share_of(budget, series);
    if (!budget->is_settled) {
        count_in(budget, share, baggage);
        return false;
    }
    bool is_taken = share_takes(share, 1);
    budget->points.offered++;
    budget->points.taken += is_taken;
    return is_taken;
}
