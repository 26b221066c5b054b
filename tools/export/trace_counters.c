/* Converts gauges and samples to counter tracks, on which a value holds until the next. */
#include "export/trace_process.h"

#include "reader/memory.h"
#include "reader/words.h"

#include <math.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

/* The most that the core's tables can tell apart is far more than a viewer can show. */
#define COUNTER_LIMIT (1u << 16)
#define PAUSE_LIMIT (1u << 20)

struct point {
    uint64_t time;
    double value;
};

struct counter_track {
    uint32_t owner, id; /* a track or 0, and a metric or a gauge's name */
    uint64_t track;
    bool has_earlier, has_reading;
    struct point earlier;          /* the last before the window */
    uint64_t word, ns, breaks;     /* the last reading of a cumulative metric */
    struct shared_counter *shared; /* or null */
    struct interval offered;       /* from the first point to the last; reversed if there is none */
};

static struct counter_track *counter_of(struct conversion *conversion, uint32_t owner, uint32_t id)
{
    struct counters *counters = &conversion->counters;
    uint32_t number = map_get(&counters->by_key, map_pair(owner, id));
    if (number)
        return &counters->items[number - 1];
    if (counters->count == COUNTER_LIMIT) {
        conversion->budget->points.offered += conversion->budget->is_settled;
        return NULL;
    }
    *APPEND(counters->items, counters->count) = (struct counter_track){
        .owner = owner,
        .id = id,
        .shared = shared_counter_of(conversion->shared, conversion->recording->host,
                                    profile_object(conversion->profile, owner),
                                    profile_metric(conversion->profile, id)),
        .offered = {UINT64_MAX, 0}};
    map_set(&counters->by_key, map_pair(owner, id), (uint32_t)counters->count);
    return &counters->items[counters->count - 1];
}

static void add_text(struct bytes *bytes, struct text text)
{
    bytes_add(bytes, text.bytes, text_start(text, PMTAP_NAME_MAX).length);
}

static void add_unit(struct bytes *bytes, const struct profile_metric *metric)
{
    struct text unit = metric->unit, per = text_of("");
    if (metric->kind == PMTAP_METRIC_CUMULATIVE && text_is(unit, "J"))
        unit = text_of("W");
    else if (metric->kind == PMTAP_METRIC_CUMULATIVE)
        per = text_of(unit.length ? "/s" : "per second");
    else if (metric->kind == PMTAP_METRIC_DELTA)
        per = text_of(unit.length ? " per sample" : "per sample");
    add_text(bytes, unit);
    add_text(bytes, per);
}

static uint64_t describe(struct conversion *conversion, const struct counter_track *counter)
{
    const struct profile_metric *metric = profile_metric(conversion->profile, counter->id);
    struct text owner = track_name(conversion->profile, counter->owner);
    struct bytes name = {0}, unit = {0};
    add_text(&name, owner);
    add_text(&name, text_of(owner.length ? ": " : ""));
    add_text(&name, metric ? metric->name : profile_string(conversion->profile, counter->id));
    if (metric)
        add_unit(&unit, metric);
    if (unit.length) {
        bytes_add_string(&name, " (");
        bytes_add(&name, unit.data, unit.length);
        bytes_add_string(&name, ")");
    }
    if (metric && metric->status == PMTAP_ESTIMATED)
        bytes_add_string(&name, ", estimated");
    struct track description = {TRACK_OF_COUNTER, conversion->track, bytes_text(&name),
                                .unit = bytes_text(&unit),
                                .is_rate = metric && metric->kind == PMTAP_METRIC_CUMULATIVE};
    uint64_t track = write_track(conversion->writer, &description);
    free(name.data);
    free(unit.data);
    text_free(owner);
    return track;
}

static void offer(struct conversion *conversion, struct counter_track *counter, struct point point)
{
    counter->offered.begin =
        point.time < counter->offered.begin ? point.time : counter->offered.begin;
    counter->offered.end = larger(counter->offered.end, point.time);
    if (counter->shared && shared_counter_covers(counter->shared, point.time))
        return;
    uint64_t series =
        (uint64_t)conversion->number << 42 ^ (uint64_t)counter->owner << 21 ^ counter->id;
    if (!budget_takes_point(conversion->budget, ~series, (struct baggage){0}))
        return;
    uint64_t *track = counter->shared ? &counter->shared->track : &counter->track;
    if (!*track)
        *track = describe(conversion, counter);
    write_counter(conversion->writer, *track, point.time, point.value);
}

static void add_point(struct conversion *conversion, struct counter_track *counter, uint64_t ns,
                      double value)
{
    struct point point = {time_of(conversion, ns), value};
    if (!isfinite(value) || point.time >= conversion->window.end)
        return;
    if (point.time > conversion->window.begin || !conversion->window.begin) {
        offer(conversion, counter, point);
    } else if (!counter->has_earlier || point.time >= counter->earlier.time) {
        counter->has_earlier = true;
        counter->earlier = point;
    }
}

void convert_gauge(struct conversion *conversion, const struct timeline_event *event)
{
    struct counter_track *counter = counter_of(conversion, 0, event->name);
    if (counter)
        add_point(conversion, counter, event->end_ns, event->level);
}

static void see_pause(void *self, struct timeline_thread *thread,
                      const struct timeline_event *event)
{
    (void)thread;
    struct counters *counters = self;
    if (event->kind != TIMELINE_PHASE || event->state == PMTAP_PHASE_ACTIVE)
        return;
    if (counters->pause_count < PAUSE_LIMIT)
        *APPEND(counters->pauses, counters->pause_count) = event->end_ns;
    else if (event->end_ns < counters->pauses_known_until)
        counters->pauses_known_until = event->end_ns;
}

/* Samples stop outside a window. Another thread records its edges, perhaps later in the file. */
static bool may_have_paused(struct conversion *conversion, uint64_t from_ns, uint64_t to_ns)
{
    struct counters *counters = &conversion->counters;
    if (!counters->has_pauses_loaded) {
        counters->has_pauses_loaded = true;
        counters->pauses_known_until = UINT64_MAX;
        timeline_decode(conversion->input,
                        &(struct timeline_visitor){.self = counters, .event = see_pause});
        sort_numbers(counters->pauses, counters->pause_count);
    }
    size_t next = 0; /* the first pause from `from_ns` on */
    for (size_t end = counters->pause_count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (counters->pauses[middle] < from_ns)
            next = middle + 1;
        else
            end = middle;
    }
    return to_ns > counters->pauses_known_until ||
           (next < counters->pause_count && counters->pauses[next] < to_ns);
}

/* A rate belongs to the time between two readings, so it is placed at the first. */
static void add_reading(struct conversion *conversion, struct counter_track *counter,
                        const struct profile_metric *metric, uint64_t word, uint64_t ns,
                        uint64_t breaks)
{
    if (counter->has_reading && ns <= counter->ns)
        return;
    if (counter->has_reading) {
        double amount = word_increase(metric, counter->word, word);
        bool may_hide_wraps =
            metric_wraps(metric) &&
            (breaks != counter->breaks || may_have_paused(conversion, counter->ns, ns));
        if (amount >= 0 && !may_hide_wraps)
            add_point(conversion, counter, counter->ns,
                      amount * metric->scale * 1e9 / (double)(ns - counter->ns));
    }
    counter->has_reading = true;
    counter->word = word;
    counter->ns = ns;
    counter->breaks = breaks;
}

void convert_sample(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_record *record, uint64_t ns)
{
    struct profile_list values = record->values;
    for (struct timeline_value value; timeline_next_value(&values, &value);) {
        const struct profile_metric *metric = profile_metric(conversion->profile, value.metric);
        if (!metric || metric->status < 0 || value.status < 0)
            continue;
        struct counter_track *counter = counter_of(conversion, record->track, value.metric);
        if (counter && metric->kind == PMTAP_METRIC_CUMULATIVE)
            add_reading(conversion, counter, metric, value.word, ns, thread->breaks);
        else if (counter)
            add_point(conversion, counter, ns, word_level(metric, value.word) * metric->scale);
    }
}

void counters_finish(struct conversion *conversion)
{
    struct counters *counters = &conversion->counters;
    bool is_alive = time_of(conversion, conversion->outcome.end_ns) >= conversion->window.begin;
    for (size_t i = 0; i < counters->count; i++) {
        struct counter_track *counter = &counters->items[i];
        if (counter->has_earlier && is_alive)
            offer(conversion, counter,
                  (struct point){conversion->window.begin, counter->earlier.value});
        if (counter->shared && counter->offered.begin <= counter->offered.end)
            shared_counter_cover(counter->shared, counter->offered);
    }
    free(counters->items);
    free(counters->pauses);
    map_free(&counters->by_key);
}
