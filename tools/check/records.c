#include "check/records.h"

#include "check/call.h"
#include "check/formulas.h"
#include "check/load.h"
#include "clock.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_OBJECT = 1 << 20, FIRST_METRIC = 2 << 20, FIRST_NAME = 4 << 20, NAME_IDS = 1 << 30 };
enum { METRIC_LIMIT = 4096, SERIES_LIMIT = 4096 };

#define FIRST_TOKEN (UINT64_C(7) << 40)
#define CLOCK_SLACK_NS (10 * PMTAP_SECOND)

/* The latest sample of one metric on one track. */
struct series {
    pmtap_id metric, track;
    uint64_t time_ns;
    pmtap_word word;
};

static struct {
    pthread_mutex_t lock;
    uint64_t start_ns, token_count;
    uint32_t object_count, metric_count, series_count;
    bool has_second_sample, has_activity;
} known;

static struct metric metrics[METRIC_LIMIT];
static struct series all_series[SERIES_LIMIT];

#define BAD(...) (breach(FAULT, "record", call_current(), __VA_ARGS__), false)

void records_forget(void)
{
    known = (__typeof__(known)){.lock = PTHREAD_MUTEX_INITIALIZER, .start_ns = pmtap_now_ns()};
}

/* Describing -------------------------------------------------------------------------------- */

pmtap_id records_name(const char *text, size_t length)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length && i < PMTAP_NAME_MAX; i++)
        hash = hash * 16777619 + (uint8_t)text[i];
    return FIRST_NAME + hash % NAME_IDS;
}

uint64_t records_new_token(void)
{
    return FIRST_TOKEN + pmtap_fetch_add(&known.token_count, 1);
}

static bool is_object(pmtap_id id)
{
    return id - FIRST_OBJECT < pmtap_load(&known.object_count);
}

const struct metric *records_metric(pmtap_id id)
{
    uint32_t index = id - FIRST_METRIC;
    return index < pmtap_acquire(&known.metric_count) ? &metrics[index] : NULL;
}

/* A list without its end crashes here, as it would in the core. */
static void walk(const pmtap_attribute *attributes)
{
    for (; attributes && attributes->key; attributes++)
        if (!*attributes->key)
            (void)BAD("an attribute has an empty key; a list ends with a null key");
}

pmtap_id records_define(const char *type, const char *name, pmtap_id parent,
                        const pmtap_attribute *attributes)
{
    walk(attributes);
    if (!type || !name)
        (void)BAD("define needs a type and a name");
    else if (parent && !is_object(parent))
        (void)BAD("the parent of %s '%.100s' is not an id from define", type, name);
    else if (strcmp(type, "formula") == 0)
        check_formula(name, attributes);
    return FIRST_OBJECT + pmtap_fetch_add(&known.object_count, 1);
}

static bool is_sound(const pmtap_metric *metric)
{
    if (!metric->name)
        return BAD("a metric has no name, or its size is not set to its sizeof");
    if (metric->type > PMTAP_F64 || metric->kind > PMTAP_METRIC_GAUGE ||
        metric->scope > PMTAP_OF_NODE || metric->bits > 64)
        return BAD("metric '%.100s' has an unknown type, kind or scope, or more than 64 bits",
                   metric->name);
    if ((metric->enabled && !records_metric(metric->enabled)) ||
        (metric->running && !records_metric(metric->running)))
        return BAD("the times of metric '%.100s' are not ids from add_metric", metric->name);
    if (metric->status < 0 && (!metric->reason || !*metric->reason))
        breach(FAULT, "reason", call_current(),
               "metric '%.100s' is absent and does not say why; set its reason", metric->name);
    walk(metric->attributes);
    return true;
}

pmtap_id records_add_metric(const pmtap_metric *metric)
{
    if (!is_sound(metric))
        return 0;
    pthread_mutex_lock(&known.lock);
    uint32_t index = known.metric_count;
    if (index < METRIC_LIMIT) {
        metrics[index] =
            (struct metric){"", metric->type, metric->kind, metric->bits ? metric->bits : 64};
        snprintf(metrics[index].name, sizeof metrics[index].name, "%s", metric->name);
        pmtap_release(&known.metric_count, index + 1);
    }
    pthread_mutex_unlock(&known.lock);
    return index < METRIC_LIMIT ? FIRST_METRIC + index : 0;
}

/* Recording --------------------------------------------------------------------------------- */

/* Any fall of a narrow counter may be a wrap. */
static bool has_fallen(const struct metric *metric, pmtap_word before, pmtap_word now)
{
    if (metric->kind != PMTAP_METRIC_CUMULATIVE)
        return false;
    if (metric->type == PMTAP_F64)
        return now.f < before.f;
    return metric->bits == 64 && (int64_t)(now.u - before.u) < 0;
}

static void follow(const struct metric *metric, struct series now)
{
    struct series *series = all_series, *end = all_series + known.series_count;
    while (series < end && (series->metric != now.metric || series->track != now.track))
        series++;
    if (series == all_series + SERIES_LIMIT)
        return;
    known.series_count += series == end;
    known.has_second_sample |= series < end;
    if (series < end && now.time_ns < series->time_ns)
        (void)BAD("a sample of '%s' is older than the one before; emit them in order",
                  metric->name);
    else if (series < end && has_fallen(metric, series->word, now.word))
        breach(FAULT, "backwards", call_current(),
               "cumulative metric '%s' fell; set its bits if it wraps, or make it a "
               "PMTAP_METRIC_GAUGE",
               metric->name);
    *series = now;
}

static bool check_value(const pmtap_record *record, const pmtap_value *value)
{
    const struct metric *metric = records_metric(value->metric);
    if (!value->metric || value->status < 0)
        return true;
    if (record->kind == PMTAP_RECORD_STACK)
        return is_object(value->metric) || BAD("a frame's module is not an id from define");
    if (!metric)
        return BAD("a value's metric is not an id from add_metric");
    if (metric->type == PMTAP_F64 && !isfinite(value->word.f))
        return BAD("a value of '%s' is not finite; give a failed reading a negative status",
                   metric->name);
    if (record->kind == PMTAP_RECORD_SAMPLE) {
        pthread_mutex_lock(&known.lock);
        follow(metric, (struct series){value->metric, record->track, record->end_ns, value->word});
        pthread_mutex_unlock(&known.lock);
    }
    return true;
}

static bool is_on_clock(uint64_t ns)
{
    return ns && ns + CLOCK_SLACK_NS >= known.start_ns && ns <= pmtap_now_ns() + CLOCK_SLACK_NS;
}

static bool check_times(const pmtap_record *record)
{
    bool is_span = record->kind != PMTAP_RECORD_SAMPLE;
    if (is_span && (record->kind > PMTAP_RECORD_LINK || (!record->begin_ns && !record->end_ns)))
        return true;
    if (!is_on_clock(record->end_ns) || (is_span && !is_on_clock(record->begin_ns)))
        return BAD("a record's time is not on the clock of host->now_ns; convert it");
    if (is_span && record->end_ns < record->begin_ns)
        return BAD("a record ends before it begins; set both times to 0 if they are unknown");
    return true;
}

bool records_check(const pmtap_record *record)
{
    if (record->kind < PMTAP_RECORD_SAMPLE || record->kind > PMTAP_RECORD_STACK)
        return BAD("a record has an unknown kind, or its size is not set to its sizeof");
    if (record->value_count && !record->values)
        return BAD("a record has a value_count and no values");
    if (record->track && !is_object(record->track))
        return BAD("a record's track is not an id from define");
    if (record->name > PMTAP_OTHER_ID && record->name - FIRST_NAME >= NAME_IDS)
        return BAD("a record's name is not an id from intern");
    if (record->token && record->token - FIRST_TOKEN >= pmtap_load(&known.token_count))
        return BAD("a record's token is not from the host; a vendor's id goes in correlation");
    if (record->category > PMTAP_WORK_COLLECTIVE)
        return BAD("a record has the unknown category %u", record->category);
    if (record->kind == PMTAP_RECORD_ACTIVITY)
        pmtap_store(&known.has_activity, true);
    bool is_good = check_times(record);
    for (uint32_t i = 0; is_good && i < record->value_count; i++)
        is_good = check_value(record, &record->values[i]);
    return is_good;
}

void records_tell_gaps(void)
{
    pthread_mutex_lock(&known.lock);
    if (backend->poll && !known.has_second_sample)
        remark(UNCHECKED, "samples: it did not give two of any metric");
    if (backend->flush && !pmtap_load(&known.has_activity))
        remark(UNCHECKED, "activities: it gave none, and this check starts no work on a device");
    pthread_mutex_unlock(&known.lock);
}
