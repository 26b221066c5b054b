/* Converts the records of backends, and names their tracks. */
#include "export/trace_process.h"

#include "analysis/sampling/demangle.h"
#include "reader/memory.h"
#include "reader/words.h"

#include <math.h>
#include <pmtap_plugin.h>

#define NAMED_ANCESTORS 3
#define VALUE_LIMIT 1024

/* "owner: name", which the caller frees. */
static struct text qualified(struct text owner, struct text name)
{
    struct text start = text_joined(owner, ':', text_of("")), whole = text_joined(start, ' ', name);
    text_free(start);
    return whole;
}

struct text track_name(const struct profile *profile, uint32_t track)
{
    const struct profile_object *object = profile_object(profile, track);
    struct text name = text_copy(object ? text_start(object->name, PMTAP_NAME_MAX) : text_of(""));
    /* The viewer hides the levels between a process and its tracks, so they go into the name. */
    for (int i = 0; object && i < NAMED_ANCESTORS; i++) {
        object = profile_object(profile, object->parent);
        if (!object)
            break;
        struct text whole = qualified(text_start(object->name, PMTAP_NAME_MAX), name);
        text_free(name);
        name = whole;
    }
    return name;
}

/* The key's id is a track, or the backend's name for records of the whole process. */
static struct text name_row(const struct conversion *conversion, const struct row_key *key)
{
    return profile_object(conversion->profile, key->id)
               ? track_name(conversion->profile, key->id)
               : text_copy(profile_string(conversion->profile, key->id));
}

static void add_value(struct details *details, struct text key, const struct profile_metric *metric,
                      struct timeline_value value)
{
    double scaled = word_level(metric, value.word) * metric->scale;
    if (value.status < 0 || metric->status < 0 || !isfinite(scaled))
        details_text(details, key, text_of("not measured"));
    else if (metric->type == PMTAP_F64 || metric->scale != 1)
        details_double(details, key, scaled);
    else if (metric->type == PMTAP_I64)
        details_signed(details, key, (int64_t)value.word);
    else
        details_unsigned(details, key, value.word);
}

void add_values(const struct profile *profile, struct details *details, struct profile_list values,
                uint32_t track)
{
    struct text owner = track ? track_name(profile, track) : (struct text){0};
    struct timeline_value value;
    while (details->count < VALUE_LIMIT && timeline_next_value(&values, &value)) {
        const struct profile_metric *metric = profile_metric(profile, value.metric);
        if (!metric)
            continue;
        struct text key = owner.length ? qualified(owner, metric->name) : (struct text){0};
        add_value(details, key.length ? key : metric->name, metric, value);
        text_free(key);
    }
    text_free(owner);
}

bool is_timed(const struct timeline_record *record)
{
    return record->end_ns && record->begin_ns && record->begin_ns <= record->end_ns;
}

bool has_name(const struct profile *profile, const struct timeline_record *record)
{
    return record->name && profile_string(profile, record->name).length;
}

static void describe_activity(struct conversion *conversion, const struct timeline_record *record)
{
    static const char *const kinds[] = {[PMTAP_WORK_KERNEL] = "kernel",
                                        [PMTAP_WORK_COPY] = "copy",
                                        [PMTAP_WORK_FILL] = "fill",
                                        [PMTAP_WORK_COLLECTIVE] = "collective"};
    struct details *details = &conversion->details;
    struct text symbol = profile_string(conversion->profile, record->name);
    if (record->category < COUNT_OF(kinds) && kinds[record->category])
        details_text(details, text_of(KIND_KEY), text_of(kinds[record->category]));
    if (!text_equal(demangled(symbol), symbol))
        details_string(details, text_of("(symbol)"), record->name);
    add_values(conversion->profile, details, record->values, 0);
}

void convert_record(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_event *event)
{
    const struct timeline_record *record = event->record;
    conversion->has_links |=
        record->token || record->kind == PMTAP_RECORD_VALUES || record->kind == PMTAP_RECORD_LINK;
    if (is_launch(conversion->profile, record))
        convert_launch(conversion, thread, event);
    if (record->kind == PMTAP_RECORD_SAMPLE)
        convert_sample(conversion, thread, record, record->end_ns ? record->end_ns : event->end_ns);
    if (record->kind != PMTAP_RECORD_ACTIVITY && record->kind != PMTAP_RECORD_LOSS)
        return;

    /* A record without times is shown at the moment it was handed over. */
    bool has_times = is_timed(record);
    struct interval part = {time_of(conversion, has_times ? record->begin_ns : event->end_ns),
                            time_of(conversion, has_times ? record->end_ns : event->end_ns)};
    struct event first = {.type = has_times ? EVENT_BEGIN : EVENT_INSTANT,
                          .category = CATEGORY_ACTIVITY,
                          .name_id = record->name};
    struct details *details = details_clear(&conversion->details);
    char name[LOSS_NAME_SIZE] = "lost records: an unknown number";
    if (record->kind == PMTAP_RECORD_LOSS) {
        if (record->count)
            name_loss(conversion, name, "lost records", record->count, part);
        first.category = CATEGORY_LOSS;
        first.name = text_of(name);
    } else {
        describe_activity(conversion, record);
        link_activity(conversion, event);
        if (!has_times)
            details_flag(details, "(untimed)");
    }
    bool has_track = profile_object(conversion->profile, record->track) != NULL;
    struct row_key row = {name_row, ROW_BACKEND, has_track ? record->track : record->backend, NULL};
    offer_to_row(conversion, &row, first, part);
}
