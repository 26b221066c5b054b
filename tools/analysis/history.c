#include "analysis/history.h"

#include "reader/memory.h"
#include "reader/words.h"

#include <stdlib.h>

enum { COURSE_LIMIT = 1024 };

static const char *const device_levels[] = {"power", "utilization", "memory-used", "temperature"};

struct reader {
    const struct profile *profile;
    struct history *history;
    struct map courses; /* by track and metric */
    bool takes_steps;
};

static bool is_device_level(const struct profile_metric *metric)
{
    for (size_t i = 0; i < COUNT_OF(device_levels); i++)
        if (text_is(metric->name, device_levels[i]))
            return metric->kind == PMTAP_METRIC_GAUGE;
    return false;
}

static bool is_energy(const struct profile_metric *metric)
{
    return metric->kind != PMTAP_METRIC_GAUGE && text_is(metric->unit, "J");
}

static const struct profile_metric *sampled_metric(const struct profile *profile,
                                                   const struct profile_tally *tally)
{
    return tally->kind == PMTAP_NODE_SAMPLE && tally->count ? profile_metric(profile, tally->name)
                                                            : NULL;
}

static void add_course(struct reader *reader, struct course course)
{
    struct history *history = reader->history;
    uint64_t key = map_pair(course.track, course.metric);
    if (history->course_count == COURSE_LIMIT || map_get(&reader->courses, key))
        return;
    *APPEND(history->courses, history->course_count) = course;
    map_set(&reader->courses, key, (uint32_t)history->course_count);
}

/* A device's meter of energy stands in for its power only where that was not sampled. */
static void choose_courses(struct reader *reader)
{
    const struct profile *profile = reader->profile;
    struct map with_power = {0};
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const struct profile_metric *metric = sampled_metric(profile, tally);
        if (metric && is_device_level(metric) && text_is(metric->name, "power"))
            map_set(&with_power, tally->track, 1);
    }
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const struct profile_metric *metric = sampled_metric(profile, tally);
        if (!metric)
            continue;
        const struct profile_object *track = profile_object(profile, tally->track);
        bool is_of_device = track && text_is(track->type, "device");
        bool gives_power =
            is_energy(metric) &&
            (is_of_device ? text_is(metric->name, "energy") && !map_get(&with_power, tally->track)
                          : metric->scope == PMTAP_OF_NODE);
        if (gives_power || (is_of_device && is_device_level(metric)))
            add_course(reader, (struct course){tally->track, metric->id, is_of_device, gives_power,
                                               .is_estimate = metric->status > 0});
    }
    map_free(&with_power);
}

static void add_sample(const struct profile *profile, struct course *course,
                       struct timeline_value value, uint64_t ns)
{
    const struct profile_metric *metric = profile_metric(profile, course->metric);
    uint64_t place = capped_difference(ns, profile->process.start.ns);
    course->is_estimate |= value.status > 0;
    if (!course->is_power_from_energy) {
        buckets_add(&course->values, place, word_level(metric, value.word) * metric->scale);
        return;
    }
    if (ns <= course->ns)
        return;
    double amount = metric->kind == PMTAP_METRIC_DELTA
                        ? word_level(metric, value.word)
                        : word_increase(metric, course->word, value.word);
    uint64_t since_ns = ns - course->ns;
    if (course->ns && amount >= 0)
        buckets_add(&course->values, capped_difference(place, since_ns / 2),
                    amount * metric->scale * 1e9 / (double)since_ns);
    course->ns = ns;
    course->word = value.word;
}

static void on_event(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct reader *reader = self;
    if (event->kind == TIMELINE_STEP && reader->takes_steps)
        buckets_add(&reader->history->steps, event->number,
                    (double)capped_difference(event->end_ns, event->begin_ns));
    if (event->kind != TIMELINE_BACKEND || event->record->kind != PMTAP_RECORD_SAMPLE)
        return;
    struct profile_list values = event->record->values;
    for (struct timeline_value value; timeline_next_value(&values, &value);) {
        uint32_t found = map_get(&reader->courses, map_pair(event->record->track, value.metric));
        if (found && value.status >= 0)
            add_sample(reader->profile, &reader->history->courses[found - 1], value,
                       event->record->end_ns);
    }
}

static void take_steps_of_totals(struct history *history, const struct profile *profile)
{
    struct cursor items = profile->steps.sample.items;
    for (size_t step = 0; step < profile->steps.sample.count; step++)
        buckets_add(&history->steps, step,
                    (double)ticks_duration_ns(&profile->scale, cursor_number(&items)));
}

static void read_history(struct history *history, const struct recording *recording,
                         const struct profile *profile, bool reads_timeline)
{
    struct reader reader = {profile, history,
                            .takes_steps = profile->steps.sample.count < profile->steps.count};
    if (!reader.takes_steps)
        take_steps_of_totals(history, profile);
    if (!reads_timeline || !profile->process.has_timeline)
        return;
    choose_courses(&reader);
    if (reader.takes_steps || history->course_count) {
        struct timeline_input input = recording_open_timeline(recording, profile);
        timeline_decode(&input, &(struct timeline_visitor){&reader, .event = on_event});
        recording_close_timeline(&input);
    }
    map_free(&reader.courses);
}

struct history history_of(const struct recording *recording, const struct profile *profile,
                          bool reads_timeline, struct notes *notes)
{
    struct history history = {0};
    if (!notes_are_given(notes))
        read_history(&history, recording, profile, reads_timeline);
    NOTE(notes, history.steps.shift);
    NOTE_ITEMS(notes, history.steps.items, history.steps.count);
    NOTE_ITEMS(notes, history.courses, history.course_count);
    for (size_t i = 0; i < history.course_count; i++)
        NOTE_ITEMS(notes, history.courses[i].values.items, history.courses[i].values.count);
    return history;
}

void history_free(struct history *history)
{
    buckets_free(&history->steps);
    for (size_t i = 0; i < history->course_count; i++)
        buckets_free(&history->courses[i].values);
    free(history->courses);
    *history = (struct history){0};
}
