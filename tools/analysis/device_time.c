#include "analysis/device_time.h"

#include "analysis/sweep.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* With fewer of a device's activities on the timeline, its idle time would mislead. */
#define LEAST_COVERAGE 0.99

#define CHARGED "the devices' energy, spread over time and divided by activity"
#define CHARGED_WITH_LOSSES CHARGED ", on a timeline that has lost records"
#define NOT_CHARGED "no energy was sampled while it ran work or was the main thread's region"
#define RAN_ELSEWHERE "this process ran nothing on it"

struct analysis {
    struct process *process;
    struct sweep sweep;
    const char *no_timeline; /* why it was not read, or null */
};

static const char *doubt_of(const uint64_t *losses)
{
    if (losses[PMTAP_LOSS_VENDOR_RECORDS] || losses[PMTAP_LOSS_VENDOR_GAPS] ||
        losses[PMTAP_LOSS_UNTIMED])
        return "the vendor's library lost some activities, or their times";
    if (losses[PMTAP_LOSS_FOLDED_ACTIVITIES] || losses[PMTAP_LOSS_TALLIES])
        return "some activities are missing, or outside their region; raise max_paths";
    return NULL;
}

static bool has_schedule(const struct profile *profile)
{
    static const char *const keys[] = {"config.schedule.skip_first", "config.schedule.wait",
                                       "config.schedule.warmup", "config.schedule.repeat"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct text value = profile_property(profile, keys[i]);
        if (value.length && !text_is(value, "0"))
            return true;
    }
    return false;
}

uint32_t main_slot_of(const struct call_tree *calls)
{
    const struct profile *profile = calls->profile;
    uint32_t slot = 0;
    uint64_t most = 0;
    for (size_t i = 0; i < calls->thread_count; i++) {
        const struct thread_part *part = &calls->threads[i];
        const struct profile_thread *thread = profile_thread(profile, part->slot);
        if (part->region_count && thread && thread->tid == profile->process.pid)
            return part->slot;
        uint64_t launched = part->region_count > 0;
        for (size_t n = 0; n < part->region_count; n++) {
            const struct row *row = totals_find(&calls->launched, part->regions[n] + 1);
            launched = capped_sum(launched, row ? device_use_ns(&row->device) : 0);
        }
        if (launched > most) {
            most = launched;
            slot = part->slot;
        }
    }
    return slot;
}

static void find_portions(struct analysis *analysis, struct text host, struct sharing *sharing)
{
    struct process *process = analysis->process;
    struct sweep *sweep = &analysis->sweep;
    size_t summed = 0;
    process->energy = reading_absent("no device was measured");
    for (size_t i = 0; i < process->devices.count; i++) {
        struct device *device = &process->devices.items[i];
        struct portion portion = {0};
        device->charged = device->energy.reading;
        if (device->charged.standing != ABSENT) {
            portion = sharing_portion(sharing, host, &process->devices, device,
                                      &process->calls.dictionary->names);
            device->charged.value = portion.joules;
            device->charged =
                portion.joules > 0
                    ? reading_doubted(device->charged,
                                      portion.is_shared ? "its part of a shared device" : NULL)
                    : reading_absent(
                          process->calls.device_defaults.is_traced
                              ? RAN_ELSEWHERE
                              : "it is charged to the processes that ran work on the device");
        }
        if (device->charged.standing != ABSENT || device_ran_work(device))
            *APPEND(sweep->devices, sweep->count) =
                (struct swept_device){.device = device, .portion = portion};
        else
            free(portion.pieces);
        if (!device->whole && (portion.joules > 0 || device_has_load(device) ||
                               !process->calls.device_defaults.is_traced))
            reading_add(&process->energy, device->charged, &summed);
    }
}

static void read_timeline(struct analysis *analysis, const struct recording *recording)
{
    const struct process *process = analysis->process;
    const struct profile *profile = process->profile;
    struct sweep *sweep = &analysis->sweep;
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->devices[i].portion.joules > 0 && profile->region_count)
            sweep->devices[i].joules = allocate(profile->region_count + 1, sizeof(long double));
    struct timeline_input input = recording_open_timeline(recording, profile);
    sweep->input = &input;
    sweep->life.begin = profile->process.start.ns;
    sweep->life.end = capped_sum(sweep->life.begin, process->wall_ns);
    sweep->started_ns = capped_sum(sweep->life.begin,
                                   ticks_duration_ns(&profile->scale, profile->cost.startup_ticks));
    sweep->main_slot = main_slot_of(&process->calls);
    sweep->has_ended = recording->ended == ENDED_CLEAN;
    sweep_run(sweep);
    recording_close_timeline(&input);
    sweep->input = NULL;
}

static void find_traced_time(const struct analysis *analysis)
{
    struct process *process = analysis->process;
    bool is_scheduled = has_schedule(process->profile);
    process->has_windows = is_scheduled || analysis->sweep.has_windows;
    if (!process->has_windows)
        process->traced_ns = reading_measured(process->wall_ns);
    else if (analysis->no_timeline)
        process->traced_ns = reading_absent(analysis->no_timeline);
    else if (analysis->sweep.lacks_records)
        process->traced_ns = reading_absent("the timeline has lost records, and windows with them");
    else
        process->traced_ns = reading_measured(analysis->sweep.traced_ns);
}

static uint64_t calls_on(const struct device *device)
{
    const uint64_t *calls = device->use.calls;
    return capped_sum(capped_sum(calls[KERNELS], calls[COPIES]), calls[FILLS]);
}

/* Activities that start after a window are in the totals alone, and no loss. */
static struct reading standing_of_timeline(const struct analysis *analysis,
                                           const struct swept_device *swept)
{
    const uint64_t *losses = analysis->process->profile->losses;
    if (analysis->no_timeline)
        return reading_absent(analysis->no_timeline);
    uint64_t dropped = analysis->sweep.lacks_records
                           ? capped_difference(calls_on(swept->device), swept->activities)
                           : 0;
    uint64_t lost = capped_sum(
        dropped, capped_sum(losses[PMTAP_LOSS_VENDOR_RECORDS], losses[PMTAP_LOSS_UNTIMED]));
    if (!lost && !losses[PMTAP_LOSS_VENDOR_GAPS])
        return reading_measured(0);
    const char *reason = dropped ? "activities are missing from the timeline" : doubt_of(losses);
    double coverage = (double)swept->activities / (double)capped_sum(swept->activities, lost);
    if (!(coverage >= LEAST_COVERAGE) || losses[PMTAP_LOSS_VENDOR_GAPS])
        return reading_absent(reason);
    return (struct reading){ESTIMATED, 0, coverage, text_of(reason)};
}

static void split_by_totals(const struct process *process, struct device *device)
{
    const uint64_t *ns = device->use.ns;
    device->split = (struct split){whole_ns(process->traced_ns.value),
                                   capped_sum(ns[KERNELS], ns[FILLS]), ns[COPIES]};
    split_clamp(&device->split);
    device->standing = reading_doubted(process->traced_ns, process->doubt);
    device->standing =
        reading_doubted(device->standing, "from sums of durations, which may overlap");
}

static void judge_splits(const struct analysis *analysis)
{
    const struct process *process = analysis->process;
    for (size_t i = 0; i < process->devices.count; i++) {
        struct device *device = &process->devices.items[i];
        device->standing = device->steps.standing = reading_absent(
            process->calls.device_defaults.is_traced ? RAN_ELSEWHERE
                                                     : "no device activity was traced");
    }
    for (size_t i = 0; i < analysis->sweep.count; i++) {
        struct device *device = analysis->sweep.devices[i].device;
        if (!device_ran_work(device))
            continue;
        device->standing = device->steps.standing =
            standing_of_timeline(analysis, &analysis->sweep.devices[i]);
        if (device->standing.standing == ABSENT || process->traced_ns.standing == ABSENT)
            split_by_totals(process, device);
        if (device->steps.standing.standing != ABSENT && !device->steps.count)
            device->steps.standing = reading_absent("no step was traced from end to end");
    }
}

/* Returns the joules that went to regions. A shared device's samples may add up to a little more
 * than the process's part, which was worked out from totals. */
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

static void charge(const struct analysis *analysis)
{
    struct process *process = analysis->process;
    struct call_tree *calls = &process->calls;
    process->outside_energy = process->energy;
    if (process->energy.standing == ABSENT) {
        calls->device_defaults.energy_reason =
            process->devices.count ? process->energy.reason.bytes : NULL;
        return;
    }
    bool is_lossy = analysis->sweep.lacks_records || profile_dropped(process->profile);
    const char *reason = is_lossy ? CHARGED_WITH_LOSSES : CHARGED;
    calls->device_defaults.energy_reason = analysis->no_timeline ? analysis->no_timeline
                                           : is_lossy            ? NOT_CHARGED
                                               ", on a timeline that has lost records"
                                                      : NOT_CHARGED;
    long double outside = process->energy.value;
    for (size_t i = 0; i < analysis->sweep.count; i++)
        if (analysis->sweep.devices[i].joules)
            outside -= charge_regions(calls, &analysis->sweep.devices[i], reason);
    struct device_use use = {
        .joules = fmaxl(outside, 0), .is_charged = true, .energy_reason = reason};
    device_use_add(&totals_row(&calls->launched, 0)->device, &use);
    if (process->profile->region_count)
        process->outside_energy =
            analysis->no_timeline ? reading_absent(analysis->no_timeline) : energy_reading(&use);
}

static bool needs_timeline(const struct process *process)
{
    return process->calls.device_defaults.is_traced ||
           (process->energy.standing != ABSENT && process->profile->region_count);
}

const char *why_no_timeline(const struct profile *profile, bool is_wanted)
{
    if (!profile->process.has_timeline)
        return "it needs the timeline, which was off";
    return is_wanted ? NULL : "it needs the timeline, which was not read";
}

void analyse_device_time(struct process *process, const struct recording *recording,
                         const struct matches *matches, struct sharing *sharing,
                         bool reads_timeline)
{
    struct analysis analysis = {.process = process, .sweep.matches = matches};
    process->doubt = doubt_of(process->profile->losses);
    process->calls.device_defaults.doubt = process->doubt ? process->doubt : matches->doubt;
    find_portions(&analysis, recording->host, sharing);
    analysis.no_timeline =
        why_no_timeline(process->profile, reads_timeline && needs_timeline(process));
    if (!analysis.no_timeline)
        read_timeline(&analysis, recording);
    find_traced_time(&analysis);
    judge_splits(&analysis);
    charge(&analysis);
    for (size_t i = 0; i < analysis.sweep.count; i++) {
        free(analysis.sweep.devices[i].portion.pieces);
        free(analysis.sweep.devices[i].joules);
    }
    free(analysis.sweep.devices);
}
