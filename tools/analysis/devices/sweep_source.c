/* Turns a timeline's records into the moments of a sweep. */
#include "analysis/devices/sweep.h"

#include "analysis/devices/imports.h"
#include "analysis/regions/call_tree.h"
#include "reader/words.h"

#include <math.h>

static void add(struct sweep *sweep, const struct swept_device *device, struct moment moment)
{
    moment.device = device ? (uint16_t)(device - sweep->devices) : 0;
    reorder_add(sweep->reorder, moment);
}

static void note_region(struct sweep *sweep, const struct timeline_thread *thread, uint32_t depth,
                        uint64_t ns)
{
    if (thread->slot != sweep->main_slot)
        return;
    uint32_t node = depth ? thread->stack[depth - 1].node : 0;
    add(sweep, NULL,
        (struct moment){ns, .kind = REGION_IS,
                        .position = position_of(sweep->input->profile, node)});
}

static void on_begin(void *self, struct timeline_thread *thread)
{
    note_region(self, thread, thread->depth, thread->stack[thread->depth - 1].begin_ns);
}

static void on_end(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    note_region(self, thread, thread->depth - 1, end_ns);
}

static void add_activity(struct sweep *sweep, struct swept_device *device,
                         const struct timeline_record *record)
{
    enum work_class class = work_class_of(record->category);
    if (class == WORK_CLASSES || !record->begin_ns || record->end_ns < record->begin_ns)
        return;
    device->activities++;
    sweep->last_work_ns = larger(sweep->last_work_ns, record->end_ns);
    uint32_t position = position_of(sweep->input->profile, matches_region(sweep->matches, record));
    add(sweep, device,
        (struct moment){record->begin_ns, .kind = class == COPIES ? COPY_BEGINS : WORK_BEGINS,
                        .position = position});
    add(sweep, device,
        (struct moment){record->end_ns, .kind = class == COPIES ? COPY_ENDS : WORK_ENDS,
                        .position = position});
}

static double mean_watts(const struct swept_device *device, const struct profile_metric *metric,
                         uint64_t word, uint64_t ns)
{
    double now = word_level(metric, word);
    if (device->device->is_energy_from_power)
        return (word_level(metric, device->sample_word) + now) / 2 * metric->scale;
    double joules =
        metric->kind == PMTAP_METRIC_DELTA ? now : word_increase(metric, device->sample_word, word);
    return joules * metric->scale * 1e9 / (double)(ns - device->sample_ns);
}

static void add_energy(struct sweep *sweep, struct swept_device *device, uint64_t word, uint64_t ns)
{
    if (device->has_sample && ns <= device->sample_ns)
        return;
    if (device->has_sample) {
        const struct profile_metric *metric =
            profile_metric(sweep->input->profile, device->device->energy.metric);
        double watts = mean_watts(device, metric, word, ns);
        if (watts > 0 && isfinite(watts)) {
            add(sweep, device,
                (struct moment){device->sample_ns, .kind = POWER_IS, .level = watts});
            add(sweep, device, (struct moment){ns, .kind = POWER_IS});
        }
    }
    device->has_sample = true;
    device->sample_ns = ns;
    device->sample_word = word;
}

static void add_record(struct sweep *sweep, const struct timeline_record *record)
{
    if (record->kind == PMTAP_RECORD_LINK && record->begin_ns) {
        sweep->launches++;
        sweep->late_launches += record->begin_ns > sweep->known_until_ns;
    }
    uint32_t found = map_get(&sweep->devices_by_track, record->track);
    if (!found)
        return;
    struct swept_device *device = &sweep->devices[found - 1];
    if (record->kind == PMTAP_RECORD_ACTIVITY)
        add_activity(sweep, device, record);
    if (record->kind == PMTAP_RECORD_ACTIVITY && device->device->whole &&
        (found = map_get(&sweep->devices_by_track, device->device->whole)))
        add_activity(sweep, &sweep->devices[found - 1], record);
    if (record->kind != PMTAP_RECORD_SAMPLE || !device->joules ||
        record->track != device->device->id)
        return;
    struct profile_list values = record->values;
    for (struct timeline_value value; timeline_next_value(&values, &value);)
        if (value.metric == device->device->energy.metric && value.status >= 0)
            add_energy(sweep, device, value.word, record->end_ns);
}

/* A recording that starts outside a window says so at the end of its start-up. */
static void add_phase(struct sweep *sweep, const struct timeline_event *event)
{
    uint64_t ns = event->end_ns <= sweep->started_ns ? sweep->life.begin : event->end_ns;
    add(sweep, NULL,
        (struct moment){ns, .kind = TRACING_IS, .position = event->state == PMTAP_PHASE_ACTIVE});
}

static void on_event(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    if (event->kind == TIMELINE_BACKEND)
        add_record(self, event->record);
    else if (event->kind == TIMELINE_STEP)
        add(self, NULL,
            (struct moment){event->end_ns, .kind = STEP_ENDS,
                            .step = {event->number, event->begin_ns}});
    else if (event->kind == TIMELINE_PHASE)
        add_phase(self, event);
}

/* After the timeline, so that a step that ends with a cover is still within it. */
static void add_covers(struct sweep *sweep)
{
    const struct profile *profile = sweep->input->profile;
    for (size_t i = 0; i < profile->object_count; i++) {
        struct import import;
        if (!import_of(&profile->objects[i], &import) || !stretch_ns(import.covered))
            continue;
        add(sweep, NULL, (struct moment){import.covered.begin, .kind = COVER_BEGINS});
        if (import.covered.end != UINT64_MAX)
            add(sweep, NULL, (struct moment){import.covered.end, .kind = COVER_ENDS});
    }
}

void sweep_produce(void *self, struct reorder *reorder)
{
    struct sweep *sweep = self;
    sweep->reorder = reorder;
    sweep->launches = sweep->late_launches = 0;
    bool needs_regions = false;
    for (size_t n = 0; n < sweep->count; n++) {
        struct swept_device *device = &sweep->devices[n];
        device->activities = 0;
        device->has_sample = false;
        needs_regions |= device->joules != NULL;
        for (size_t i = 0; i < device->portion.count; i++) {
            const struct portion_piece *piece = &device->portion.pieces[i];
            add(sweep, device,
                (struct moment){piece->stretch.begin, .kind = PART_IS, .level = piece->part});
            add(sweep, device, (struct moment){piece->stretch.end, .kind = PART_IS});
        }
    }
    struct timeline_visitor visitor = {
        .self = sweep,
        .begin = needs_regions ? on_begin : NULL,
        .end = needs_regions ? on_end : NULL,
        .event = on_event,
    };
    struct timeline_outcome outcome = timeline_decode(sweep->input, &visitor);
    add_covers(sweep);
    sweep->lacks_records = timeline_lacks_records(sweep->input->profile, outcome);
}
