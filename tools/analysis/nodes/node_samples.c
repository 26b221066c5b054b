/* Reads a node's samples from the timelines of the processes that took them. */
#include "analysis/nodes/nodes.h"

#include "reader/memory.h"
#include "reader/words.h"

#include <math.h>
#include <stdlib.h>

/* 1.5 MB, and nearly two hours of samples at 100 ms. A longer series is thinned. */
enum { POINT_LIMIT = 1 << 16 };

struct follower {
    struct node_sampler *sampler;
    const struct profile_metric *metric;
    uint64_t word, ns; /* of the latest sample */
    size_t seen, stride;

    /* Since the curve's last point. */
    uint64_t since_ns;
    double amount;
};

struct reader {
    struct follower *followers;
    struct map by_metric_and_track;
};

static void add_point(struct follower *follower)
{
    struct curve *curve = &follower->sampler->curve;
    struct stretch stretch = {follower->since_ns, follower->ns};
    if (!stretch_ns(stretch))
        return;
    curve_add(curve, stretch, (struct growth){follower->amount, (double)stretch_ns(stretch)});
    follower->since_ns = follower->ns;
    follower->amount = 0;
    if (curve->count > POINT_LIMIT) {
        curve_thin(curve);
        follower->stride *= 2;
    }
}

/* A running process's timeline may be ahead of its totals. */
static void add_sample(struct follower *follower, uint64_t word, uint64_t ns)
{
    struct stretch sampled = follower->sampler->sampled;
    if (ns < sampled.begin || ns > sampled.end || (follower->seen && ns < follower->ns))
        return;
    double amount = fmax(word_increase(follower->metric, follower->word, word), 0);
    if (!follower->seen)
        follower->since_ns = ns;
    else if (isfinite(amount))
        follower->amount += amount * follower->metric->scale;
    follower->word = word;
    follower->ns = ns;
    if (follower->seen++ % follower->stride == 0)
        add_point(follower);
}

static void on_event(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct reader *reader = self;
    if (event->kind != TIMELINE_BACKEND || event->record->kind != PMTAP_RECORD_SAMPLE)
        return;
    struct profile_list values = event->record->values;
    for (struct timeline_value value; timeline_next_value(&values, &value);) {
        uint32_t found =
            map_get(&reader->by_metric_and_track, map_pair(value.metric, event->record->track));
        if (found && value.status >= 0)
            add_sample(&reader->followers[found - 1], value.word, event->record->end_ns);
    }
}

static void read_recording(const struct recording *recording, struct follower *followers,
                           size_t count)
{
    struct profile profile;
    if (!recording_peek(recording, &profile))
        return;
    struct reader reader = {.followers = followers};
    for (uint32_t i = 0; i < count; i++) {
        const struct node_sampler *sampler = followers[i].sampler;
        followers[i].metric = profile_metric(&profile, sampler->metric);
        if (followers[i].metric)
            map_set(&reader.by_metric_and_track, map_pair(sampler->metric, sampler->track), i + 1);
    }
    struct timeline_input input = recording_open_timeline(recording, &profile);
    timeline_decode(&input, &(struct timeline_visitor){.self = &reader, .event = on_event});
    recording_close_timeline(&input);
    for (size_t i = 0; i < count; i++)
        add_point(&followers[i]);
    map_free(&reader.by_metric_and_track);
    profile_free(&profile);
}

static int by_recording(const void *a, const void *b)
{
    return ORDER(((const struct follower *)a)->sampler->recording,
                 ((const struct follower *)b)->sampler->recording);
}

void host_read_samples(struct host *host, const struct run *run)
{
    struct follower *followers = NULL;
    size_t count = 0;
    for (size_t i = 0; i < host->metric_count; i++) {
        for (size_t n = 0; n < host->metrics[i].meter_count; n++) {
            struct node_meter *meter = &host->metrics[i].meters[n];
            for (size_t at = 0; at < meter->sampler_count; at++)
                if (meter->samplers[at].has_timeline)
                    *APPEND(followers, count) =
                        (struct follower){&meter->samplers[at], .stride = 1};
        }
    }
    array_sort(followers, count, sizeof *followers, by_recording);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_recording(&followers[first], &followers[end]) == 0)
            end++;
        read_recording(run->recordings[followers[first].sampler->recording], &followers[first],
                       end - first);
    }
    free(followers);
}
