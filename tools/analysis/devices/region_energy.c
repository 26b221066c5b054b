/* While a device runs work, its joules go in equal parts to the regions that launched that work.
 * The rest goes to the main thread's innermost region; if that thread has no regions, to that of
 * the thread that launched most.
 *
 * Unattributed is what was used outside the windows, or after the last activity of a killed process
 * whose launches lack theirs; or all, if the timeline lacks over 1% of the activities, regions or
 * joules. With the regions' and that outside them, it adds up to the whole. */
#include "analysis/devices/region_energy.h"

#include <math.h>

#define CHARGED "the devices' energy, spread over time and divided by activity"
#define NOT_CHARGED "no energy was sampled while it ran work or was the main thread's region"
#define WITH_LOSSES ", on a timeline that has lost records"
#define IN_WINDOWS "; a region's covers only the active windows"

/* A shared device's samples may add up to a little more than the process's part, which was worked
 * out from totals. Returns the joules that went to regions. */
static long double charge_regions(struct call_tree *calls, const struct swept_device *swept,
                                  const char *reason)
{
    long double sum = 0;
    for (size_t position = 1; position <= calls->profile->region_count; position++)
        sum += fmaxl(swept->joules[position], 0);
    long double scale = sum > swept->portion.joules ? swept->portion.joules / sum : 1;
    for (uint32_t position = 1; position <= calls->profile->region_count; position++) {
        struct device_use use = {
            .joules = swept->joules[position] * scale, .is_charged = true, .energy_reason = reason};
        if (use.joules > 0)
            device_use_add(&totals_row(&calls->launched, position)->device, &use);
    }
    return sum * scale;
}

/* What a lost region used would pass for its parent's, or for being outside regions. */
static const char *too_much_lost(const struct profile *profile, const struct sweep *sweep)
{
    long double calls = 0;
    for (size_t i = 0; i < profile->region_count; i++)
        calls += profile->regions[i].calls;
    if (profile_dropped(profile) > (1 - LEAST_COVERAGE) * calls)
        return "regions are missing from the timeline";
    for (size_t i = 0; sweep->lacks_records && i < sweep->count; i++) {
        const struct swept_device *swept = &sweep->devices[i];
        if (swept->joules && swept->seen_joules < LEAST_COVERAGE * swept->portion.joules)
            return "samples of energy are missing from the timeline";
    }
    return NULL;
}

/* Null if all that no region has is outside regions. */
static const char *why_unattributed(const struct process *process, const struct sweep *sweep)
{
    if (process->lost_launches)
        return process->has_windows ? "used outside the active windows, or by work that is missing"
                                    : "used after the last activity, by work that is missing";
    if (process->has_windows)
        return "used outside the active windows";
    return sweep->lacks_records ? "its samples are missing from the timeline" : NULL;
}

static const char *why_uncharged(const struct process *process, bool is_lossy)
{
    if (process->lost_launches)
        return "its device work may be missing, and the energy with it";
    if (is_lossy)
        return NOT_CHARGED WITH_LOSSES;
    return process->has_windows ? NOT_CHARGED ", in an active window" : NOT_CHARGED;
}

static struct reading estimate(long double joules, const char *reason)
{
    return reading_doubted(reading_measured(fmaxl(joules, 0)), reason);
}

void charge_energy(struct process *process, const struct sweep *sweep, const char *obstacle)
{
    struct call_tree *calls = &process->calls;
    process->outside_energy = process->unattributed_energy = process->energy;
    if (process->energy.standing == ABSENT) {
        calls->device_defaults.energy_reason =
            process->devices.count ? process->energy.reason.bytes : NULL;
        return;
    }
    bool is_lossy = sweep->lacks_records || profile_dropped(process->profile);
    const char *reason = process->has_windows
                             ? (is_lossy ? CHARGED WITH_LOSSES IN_WINDOWS : CHARGED IN_WINDOWS)
                             : (is_lossy ? CHARGED WITH_LOSSES : CHARGED);
    obstacle = obstacle ? obstacle : too_much_lost(process->profile, sweep);
    calls->device_defaults.energy_reason = obstacle ? obstacle : why_uncharged(process, is_lossy);
    long double rest = process->energy.value, outside = 0;
    for (size_t i = 0; !obstacle && i < sweep->count; i++) {
        if (!sweep->devices[i].joules)
            continue;
        rest -= charge_regions(calls, &sweep->devices[i], reason);
        outside += sweep->devices[i].joules[0];
    }
    struct device_use use = {.joules = fmaxl(rest, 0), .is_charged = true, .energy_reason = reason};
    device_use_add(&totals_row(&calls->launched, 0)->device, &use);

    if (!process->profile->region_count) {
        process->unattributed_energy = reading_measured(0);
    } else if (obstacle) {
        process->outside_energy = reading_absent(obstacle);
        process->unattributed_energy = estimate(rest, obstacle);
    } else {
        const char *why = why_unattributed(process, sweep);
        outside = why ? fminl(outside, rest) : rest;
        process->outside_energy = estimate(outside, reason);
        process->unattributed_energy = estimate(rest - outside, why);
    }
}
