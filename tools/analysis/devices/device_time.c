#include "analysis/devices/device_time.h"

#include "analysis/devices/imports.h"
#include "analysis/devices/region_energy.h"
#include "reader/memory.h"

#include <stdlib.h>

#define RAN_ELSEWHERE "this process ran nothing on it"
#define TIED_BY_TIME "imported kernels go to the region in which they started to run"
#define NO_COPIES "the imported files lack copies, so those count as idle"

struct analysis {
    struct process *process;
    struct notes *notes;
    struct sweep sweep;
    const char *no_timeline; /* why it was not read, or null */
    const char *lost_work;   /* why it cannot tell what the devices did, or null */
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

/* A vendor's library holds activities back, and for as long as one among them is running. */
static const char *doubt_of_ending(enum ended ended)
{
    if (ended == ENDED_CLEAN)
        return NULL;
    return ended == ENDED_RUNNING
               ? "the process is still running, so its latest device work may be missing"
               : "the process did not end cleanly, so its last device work may be missing";
}

static uint64_t calls_on(const struct device *device)
{
    const uint64_t *calls = device->use.calls;
    return capped_sum(capped_sum(calls[KERNELS], calls[COPIES]), calls[FILLS]);
}

static void find_doubts(struct analysis *analysis, enum ended ended)
{
    struct process *process = analysis->process;
    struct sweep *sweep = &analysis->sweep;
    sweep->has_ended = ended == ENDED_CLEAN;
    process->doubt = sweep->has_ended ? doubt_of(process->profile->losses) : doubt_of_ending(ended);
    process->calls.device_defaults.doubt = process->doubt ? process->doubt : sweep->matches->doubt;
    if (!process->calls.device_defaults.doubt && profile_origin(process->profile) == ORIGIN_JOINED)
        process->calls.device_defaults.doubt = TIED_BY_TIME;
    process->calls.device_defaults.is_unfinished = !sweep->has_ended;
    for (size_t i = 0; i < process->devices.count; i++) {
        struct device *device = &process->devices.items[i];
        device->use.doubt = process->doubt;
        sweep->known_activities = capped_sum(sweep->known_activities, calls_on(device));
        sweep->known_until_ns = larger(sweep->known_until_ns, device->last_work_ns);
    }
}

static bool has_schedule(const struct profile *profile)
{
    static const char *const keys[] = {"skip_first", "wait", "warmup", "repeat"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct text value = profile_setting(profile, "schedule", keys[i]);
        if (value.length && !text_is(value, "0"))
            return true;
    }
    return false;
}

static bool has_partial_import(const struct profile *profile)
{
    struct import import;
    for (size_t i = 0; i < profile->object_count; i++)
        if (import_of(&profile->objects[i], &import) && stretch_ns(import.covered) != UINT64_MAX)
            return true;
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
            if (!notes_are_given(analysis->notes))
                portion = sharing_portion(sharing, host, &process->devices, device,
                                          &process->calls.dictionary->names);
            NOTE(analysis->notes, portion.joules);
            NOTE(analysis->notes, portion.is_shared);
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
    sweep->started_ns = capped_sum(sweep->life.begin,
                                   ticks_duration_ns(&profile->scale, profile->cost.startup_ticks));
    sweep->main_slot = main_slot_of(&process->calls);
    if (!notes_are_given(analysis->notes)) {
        struct timeline_input input = recording_open_timeline(recording, profile);
        sweep->input = &input;
        sweep_run(sweep);
        recording_close_timeline(&input);
        sweep->input = NULL;
    }
    sweep_note(sweep, profile, analysis->notes);
}

static struct reading traced_within(struct analysis *analysis, struct stretch stretch)
{
    if (!analysis->process->has_windows)
        return reading_measured(stretch_ns(stretch));
    if (analysis->no_timeline)
        return reading_absent(analysis->no_timeline);
    if (analysis->sweep.lacks_records)
        return reading_absent("the timeline has lost records, and windows with them");
    return reading_measured(whole_ns(curve_over(&analysis->sweep.traced, stretch).ns));
}

static void find_traced_time(struct analysis *analysis)
{
    struct process *process = analysis->process;
    process->has_windows = has_schedule(process->profile) || analysis->sweep.has_windows ||
                           has_partial_import(process->profile);
    process->traced_ns = traced_within(analysis, analysis->sweep.life);
    for (size_t i = 0; i < process->devices.count; i++) {
        const struct device *device = &process->devices.items[i];
        for (size_t n = 0; n < device->sensor_count; n++) {
            struct sensor *sensor = &device->sensors[n];
            if (!sensor->spans_gaps)
                sensor->ns = whole_ns(traced_within(analysis, sensor->sampled).value);
        }
    }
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
    bool is_imported = profile_origin(analysis->process->profile) != ORIGIN_RECORDED;
    if (!lost && !losses[PMTAP_LOSS_VENDOR_GAPS])
        return reading_doubted(reading_measured(0), is_imported ? NO_COPIES : NULL);
    const char *reason = dropped ? "activities are missing from the timeline" : doubt_of(losses);
    double coverage = (double)swept->activities / (double)capped_sum(swept->activities, lost);
    if (!(coverage >= LEAST_COVERAGE) || losses[PMTAP_LOSS_VENDOR_GAPS])
        return reading_absent(reason);
    return (struct reading){ESTIMATED, 0, coverage, text_of(reason)};
}

static void split_by_totals(struct analysis *analysis, struct device *device)
{
    const struct process *process = analysis->process;
    struct stretch known = analysis->sweep.life;
    if (!analysis->sweep.has_ended && analysis->sweep.known_until_ns < known.end)
        known.end = analysis->sweep.known_until_ns;
    device->at_work = (struct split){0};
    const uint64_t *ns = device->use.ns;
    device->split = (struct split){whole_ns(traced_within(analysis, known).value),
                                   capped_sum(ns[KERNELS], ns[FILLS]), ns[COPIES]};
    split_clamp(&device->split);
    device->standing = reading_doubted(process->traced_ns, process->doubt);
    device->standing =
        reading_doubted(device->standing, "from sums of durations, which may overlap");
}

static void judge_splits(struct analysis *analysis)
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
        if (device->standing.standing == ABSENT)
            analysis->lost_work = device->standing.reason.bytes;
        if (device->standing.standing == ABSENT || process->traced_ns.standing == ABSENT)
            split_by_totals(analysis, device);
        if (!analysis->sweep.has_ended)
            device->standing = reading_doubted(device->standing, process->doubt);
        if (device->steps.standing.standing != ABSENT && !device->steps.count)
            device->steps.standing = reading_absent("no step was traced from end to end");
    }
}

/* A rate of samples must leave out the pauses. */
static bool has_sums_of_samples(const struct device_list *devices)
{
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        for (size_t n = 0; n < device->sensor_count; n++)
            if (device->sensors[n].ns && !device->sensors[n].is_level &&
                !device->sensors[n].spans_gaps)
                return true;
    }
    return false;
}

static bool needs_timeline(const struct analysis *analysis)
{
    const struct process *process = analysis->process;
    return process->calls.device_defaults.is_traced ||
           (process->energy.standing != ABSENT && process->profile->region_count) ||
           (process->devices.count &&
            (!analysis->sweep.has_ended || has_schedule(process->profile))) ||
           has_sums_of_samples(&process->devices);
}

const char *why_no_timeline(const struct profile *profile, bool is_wanted)
{
    if (!profile->process.has_timeline)
        return "it needs the timeline, which was off";
    return is_wanted ? NULL : "it needs the timeline, which was not read";
}

void analyse_device_time(struct process *process, const struct recording *recording,
                         const struct matches *matches, struct sharing *sharing,
                         bool reads_timeline, struct notes *notes)
{
    struct analysis analysis = {.process = process, .notes = notes, .sweep.matches = matches};
    uint64_t start_ns = process->profile->process.start.ns;
    analysis.sweep.life = (struct stretch){start_ns, capped_sum(start_ns, process->wall_ns)};
    find_doubts(&analysis, recording->ended);
    find_portions(&analysis, recording->host, sharing);
    analysis.no_timeline =
        why_no_timeline(process->profile, reads_timeline && needs_timeline(&analysis));
    if (!analysis.no_timeline)
        read_timeline(&analysis, recording);
    process->lost_launches = sweep_lost_launches(&analysis.sweep);
    find_traced_time(&analysis);
    judge_splits(&analysis);
    charge_energy(process, &analysis.sweep,
                  analysis.no_timeline ? analysis.no_timeline : analysis.lost_work);
    for (size_t i = 0; i < analysis.sweep.count; i++) {
        free(analysis.sweep.devices[i].portion.pieces);
        free(analysis.sweep.devices[i].joules);
    }
    free(analysis.sweep.devices);
    free(analysis.sweep.traced.points);
}
