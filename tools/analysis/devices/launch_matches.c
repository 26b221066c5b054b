#include "analysis/devices/launch_matches.h"

#include "analysis/regions/series.h"
#include "reader/memory.h"
#include "reader/words.h"

#include <math.h>
#include <stdlib.h>

/* Each of the two tables then takes 32 MB. */
enum { CORRELATION_LIMIT = (1 << 20) - 1 };

struct matching {
    const struct profile *profile;
    struct matches matches;
    struct names keys;     /* of the tallies */
    struct map activities; /* by correlation: the place + 1 of an empty tally like it */
    bool is_full, has_late_values;
};

/* A backend's id has 21 bits, and a vendor counts up from far below 2 ** 43. */
static uint64_t key_of(const struct timeline_record *record)
{
    return record->correlation ^ (uint64_t)record->backend << 43;
}

static uint32_t node_of(uint64_t token)
{
    return (uint32_t)(token >> PMTAP_TOKEN_CALL_BITS);
}

uint32_t matches_region(const struct matches *matches, const struct timeline_record *record)
{
    if (record->token || !record->correlation)
        return node_of(record->token);
    return map_get(&matches->regions, key_of(record));
}

/* Its node is past those of the profile, and gives its place. */
static struct profile_tally *tally_of(struct matching *matching, struct profile_tally like,
                                      bool is_moved)
{
    const uint32_t key[] = {like.kind, like.up, like.name, like.track, like.category, is_moved};
    uint32_t number = names_add(&matching->keys, (struct text){(const char *)key, sizeof key});
    like.node = PMTAP_NODE_LIMIT + number;
    if (number > matching->matches.count)
        *APPEND(matching->matches.tallies, matching->matches.count) =
            (struct matched_tally){like, is_moved};
    return &matching->matches.tallies[number - 1].tally;
}

static struct profile_tally activity_like(const struct timeline_record *record, uint32_t node)
{
    return (struct profile_tally){.kind = PMTAP_NODE_ACTIVITY,
                                  .up = node,
                                  .name = record->name,
                                  .track = record->track,
                                  .category = record->category};
}

static void add(struct profile_tally *tally, double value)
{
    tally->minimum = tally->count ? fmin(tally->minimum, value) : value;
    tally->maximum = fmax(tally->maximum, value);
    tally->sum += value;
    tally->count++;
}

static void add_values(struct matching *matching, struct profile_tally activity,
                       struct profile_list values, bool is_moved)
{
    uint32_t up = tally_of(matching, activity, is_moved)->node;
    for (struct timeline_value value; timeline_next_value(&values, &value);) {
        const struct profile_metric *metric = profile_metric(matching->profile, value.metric);
        struct profile_tally like = {.kind = PMTAP_NODE_VALUE, .up = up, .name = value.metric};
        if (metric && value.status >= 0 && isfinite(word_level(metric, value.word)))
            add(tally_of(matching, like, is_moved), word_level(metric, value.word));
    }
}

static bool is_timed_activity(const struct timeline_record *record)
{
    return record->kind == PMTAP_RECORD_ACTIVITY && record->begin_ns &&
           record->end_ns >= record->begin_ns;
}

static void remember(struct matching *matching, struct map *map,
                     const struct timeline_record *record, uint32_t value)
{
    matching->is_full |= map->count == CORRELATION_LIMIT;
    if (map->count < CORRELATION_LIMIT && !map_get(map, key_of(record)))
        map_set(map, key_of(record), value);
}

static void learn(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct matching *matching = self;
    const struct timeline_record *record = event->kind == TIMELINE_BACKEND ? event->record : NULL;
    if (!record || !record->correlation)
        return;
    matching->has_late_values |= record->kind == PMTAP_RECORD_VALUES && !record->name;
    if (record->kind == PMTAP_RECORD_LINK && node_of(record->token))
        remember(matching, &matching->matches.regions, record, node_of(record->token));
    if (is_timed_activity(record))
        remember(matching, &matching->activities, record,
                 tally_of(matching, activity_like(record, node_of(record->token)), false)->node -
                     PMTAP_NODE_LIMIT);
}

static void match(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct matching *matching = self;
    const struct timeline_record *record = event->kind == TIMELINE_BACKEND ? event->record : NULL;
    if (!record || !record->correlation)
        return;
    uint32_t node = matches_region(&matching->matches, record);
    if (record->kind == PMTAP_RECORD_VALUES && !record->name) {
        uint32_t found = map_get(&matching->activities, key_of(record));
        if (!found)
            return;
        struct profile_tally activity = matching->matches.tallies[found - 1].tally;
        activity.up = activity.up ? activity.up : node;
        add_values(matching, activity, record->values, false);
    } else if (node && !record->token &&
               (is_timed_activity(record) || record->kind == PMTAP_RECORD_VALUES)) {
        add_values(matching, activity_like(record, node), record->values, true);
        if (record->kind == PMTAP_RECORD_ACTIVITY)
            add(tally_of(matching, activity_like(record, node), true),
                (double)(record->end_ns - record->begin_ns));
    }
}

struct needs {
    bool regions; /* there are some, and all work is outside them */
    bool values;  /* there is work, and a device's metric that the totals know nothing of */
};

static struct needs needs_of(const struct profile *profile)
{
    struct map tallied = {0};
    bool has_work = false, has_work_in_regions = false, has_unused_metric = false;
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        bool is_work = tally->kind == PMTAP_NODE_ACTIVITY && tally->count &&
                       work_class_of(tally->category) != WORK_CLASSES;
        has_work |= is_work;
        has_work_in_regions |= is_work && tally->up;
        if (tally->kind == PMTAP_NODE_SAMPLE || tally->kind == PMTAP_NODE_VALUE)
            map_set(&tallied, tally->name, 1);
    }
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct profile_metric *metric = &profile->metrics[i];
        has_unused_metric |= metric->scope == PMTAP_OF_DEVICE && metric->status >= 0 &&
                             !map_get(&tallied, metric->id);
    }
    map_free(&tallied);
    return (struct needs){has_work && !has_work_in_regions && profile->region_count,
                          has_work && has_unused_metric};
}

/* Returns whether some activities could not be looked at. */
static bool read_timeline(struct matching *matching, const struct recording *recording,
                          struct needs needs)
{
    struct timeline_input input = recording_open_timeline(recording, matching->profile);
    struct timeline_outcome outcome =
        timeline_decode(&input, &(struct timeline_visitor){matching, .event = learn});
    if (matching->has_late_values || (needs.regions && matching->matches.regions.count))
        timeline_decode(&input, &(struct timeline_visitor){matching, .event = match});
    recording_close_timeline(&input);
    names_free(&matching->keys);
    map_free(&matching->activities);
    return matching->is_full || timeline_lacks_records(matching->profile, outcome);
}

struct matches matches_of_process(const struct recording *recording, const struct profile *profile,
                                  bool reads_timeline, struct notes *notes)
{
    struct needs needs = needs_of(profile);
    if (!reads_timeline || (!needs.regions && !needs.values))
        return (struct matches){
            .doubt =
                needs.regions ? "only the timeline can tie these activities to regions" : NULL};
    struct matching matching = {.profile = profile};
    bool is_partial = !notes_are_given(notes) && read_timeline(&matching, recording, needs);
    NOTE(notes, is_partial);
    NOTE_ITEMS(notes, matching.matches.tallies, matching.matches.count);
    if (needs.regions && is_partial)
        matching.matches.doubt = "only some activities could be tied to their regions";
    return matching.matches;
}

void matches_free(struct matches *matches)
{
    free(matches->tallies);
    map_free(&matches->regions);
}
