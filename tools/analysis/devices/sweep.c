#include "analysis/devices/sweep.h"

#include "reader/memory.h"

#include <stdlib.h>

/* 40 MB. */
enum { MOMENTS_HELD = 1 << 20 };

/* The part of a stretch in which the process was recording. */
static struct stretch lived(const struct sweep *sweep, uint64_t begin, uint64_t end)
{
    return (struct stretch){larger(begin, sweep->life.begin),
                            end < sweep->life.end ? end : sweep->life.end};
}

/* One launch can make many activities, and can wait long behind others: either count may miss. */
uint64_t sweep_lost_launches(const struct sweep *sweep)
{
    if (sweep->has_ended)
        return 0;
    return larger(capped_difference(sweep->launches, sweep->known_activities),
                  sweep->late_launches);
}

/* Activities that overlap share the energy equally. Where there may have been work that was not
 * recorded, nobody gets it. */
static void spend(struct sweep *sweep, struct swept_device *swept, uint64_t ns)
{
    long double joules = (long double)swept->watts * swept->part * (ns - swept->now_ns) / 1e9;
    swept->seen_joules += joules;
    if (swept->working || swept->copying)
        swept->joules_of_each += joules / (swept->working + swept->copying);
    else if (sweep->is_tracing && (ns <= sweep->last_work_ns || !sweep_lost_launches(sweep)))
        swept->joules[sweep->position] += joules;
}

/* After the last activity of an unfinished process, nothing is known. */
static void advance(struct sweep *sweep, struct swept_device *swept, uint64_t ns)
{
    struct split *split = &swept->device->split;
    uint64_t known_ns = sweep->has_ended || ns < sweep->last_work_ns ? ns : sweep->last_work_ns;
    uint64_t traced_ns = sweep->is_tracing ? stretch_ns(lived(sweep, swept->now_ns, known_ns)) : 0;
    split->time_ns += traced_ns;
    if (swept->working)
        split->busy_ns += traced_ns;
    else if (swept->copying)
        split->copying_ns += traced_ns;

    if (swept->joules)
        spend(sweep, swept, ns);
    swept->now_ns = ns;
}

static void note_work_edge(struct swept_device *swept)
{
    if (!swept->has_worked)
        swept->before_work = swept->device->split;
    swept->has_worked = true;
    swept->device->at_work = split_since(swept->device->split, swept->before_work);
}

static void take_device_moment(struct sweep *sweep, const struct moment *moment)
{
    struct swept_device *swept = &sweep->devices[moment->device];
    advance(sweep, swept, moment->ns);
    if (moment->kind == POWER_IS || moment->kind == PART_IS) {
        *(moment->kind == POWER_IS ? &swept->watts : &swept->part) = moment->level;
        return;
    }
    if (moment->kind == WORK_BEGINS || moment->kind == WORK_ENDS)
        note_work_edge(swept);
    bool begins = moment->kind == WORK_BEGINS || moment->kind == COPY_BEGINS;
    uint64_t *running = moment->kind == WORK_BEGINS || moment->kind == WORK_ENDS ? &swept->working
                                                                                 : &swept->copying;
    *running = begins ? *running + 1 : capped_difference(*running, 1);
    if (swept->joules)
        swept->joules[moment->position] += begins ? -swept->joules_of_each : swept->joules_of_each;
}

static void add_step(struct step_splits *steps, struct step_split step)
{
    if (!steps->count++ || step.split.time_ns > steps->slowest.split.time_ns)
        steps->slowest = step;
    split_add(&steps->sum, step.split);
    if (steps->listed_count < LISTED_STEPS)
        *APPEND(steps->listed, steps->listed_count) = step;
}

static void start_step(struct sweep *sweep, uint64_t ns)
{
    sweep->step_since_ns = ns;
    for (size_t i = 0; i < sweep->count; i++)
        sweep->devices[i].before_step = sweep->devices[i].device->split;
}

/* A step counts if it was traced from end to end. The first begins just after the process. */
static void end_step(struct sweep *sweep, const struct moment *moment)
{
    uint64_t begin_ns = moment->step.begin_ns;
    bool is_first = moment->step.number == 0 && sweep->step_since_ns == 0;
    bool is_whole = sweep->is_tracing && (is_first || begin_ns == sweep->step_since_ns) &&
                    (sweep->has_ended || moment->ns <= sweep->last_work_ns);
    for (size_t i = 0; is_whole && i < sweep->count; i++) {
        const struct swept_device *swept = &sweep->devices[i];
        struct split split = split_since(swept->device->split, swept->before_step);
        split.time_ns = capped_difference(moment->ns, begin_ns);
        if (device_ran_work(swept->device))
            add_step(&swept->device->steps, (struct step_split){moment->step.number, split});
    }
    start_step(sweep, moment->ns);
}

static void set_tracing(struct sweep *sweep, bool is_tracing, uint64_t ns)
{
    struct stretch window = lived(sweep, sweep->tracing_since_ns, ns);
    if (sweep->is_tracing && stretch_ns(window))
        curve_add(&sweep->traced, window, (struct growth){.ns = (double)stretch_ns(window)});
    if (sweep->is_tracing != is_tracing)
        start_step(sweep, ns);
    sweep->tracing_since_ns = ns;
    sweep->is_tracing = is_tracing;
}

static void change_window(struct sweep *sweep, const struct moment *moment)
{
    if (moment->kind == TRACING_IS) {
        sweep->is_active = moment->position;
        sweep->has_windows |= !sweep->is_active;
    } else {
        sweep->covers += moment->kind == COVER_BEGINS ? 1 : -1;
    }
    set_tracing(sweep, sweep->is_active && sweep->covers, moment->ns);
}

static void advance_all(struct sweep *sweep, uint64_t ns)
{
    for (size_t i = 0; i < sweep->count; i++)
        advance(sweep, &sweep->devices[i], larger(ns, sweep->devices[i].now_ns));
}

static void consume(void *self, const struct moment *moment)
{
    struct sweep *sweep = self;
    if (moment->kind < REGION_IS) {
        take_device_moment(sweep, moment);
        return;
    }
    advance_all(sweep, moment->ns);
    if (moment->kind == REGION_IS) {
        sweep->position = moment->position;
    } else if (moment->kind == STEP_ENDS) {
        end_step(sweep, moment);
    } else {
        change_window(sweep, moment);
    }
}

static void map_tracks(struct sweep *sweep)
{
    const struct profile *profile = sweep->input->profile;
    for (uint32_t i = 0; i < sweep->count; i++)
        map_set(&sweep->devices_by_track, sweep->devices[i].device->id, i + 1);
    for (size_t i = 0; i < profile->object_count; i++) {
        uint32_t track = profile->objects[i].id;
        uint32_t found = map_get(&sweep->devices_by_track, device_of_track(profile, track));
        if (found)
            map_set(&sweep->devices_by_track, track, found);
    }
}

void sweep_run(struct sweep *sweep)
{
    map_tracks(sweep);
    sweep->covers = profile_origin(sweep->input->profile) != ORIGIN_JOINED;
    sweep->is_active = true;
    sweep->is_tracing = sweep->covers;
    reorder_run(&(struct reorder_client){sweep, sweep_produce, consume, MOMENTS_HELD});
    advance_all(sweep, sweep->life.end);
    set_tracing(sweep, false, sweep->life.end);
    map_free(&sweep->devices_by_track);
}

static void note_device(struct swept_device *swept, size_t positions, struct notes *notes)
{
    NOTE(notes, swept->activities);
    NOTE(notes, swept->seen_joules);
    if (swept->joules)
        note(notes, swept->joules, positions * sizeof *swept->joules);
    struct device *device = swept->device;
    NOTE(notes, device->split);
    NOTE(notes, device->at_work);
    NOTE(notes, device->steps.count);
    NOTE(notes, device->steps.sum);
    NOTE(notes, device->steps.slowest);
    NOTE_ITEMS(notes, device->steps.listed, device->steps.listed_count);
}

void sweep_note(struct sweep *sweep, const struct profile *profile, struct notes *notes)
{
    NOTE_ITEMS(notes, sweep->traced.points, sweep->traced.count);
    NOTE(notes, sweep->has_windows);
    NOTE(notes, sweep->lacks_records);
    NOTE(notes, sweep->launches);
    NOTE(notes, sweep->late_launches);
    for (size_t i = 0; i < sweep->count; i++)
        note_device(&sweep->devices[i], profile->region_count + 1, notes);
}
