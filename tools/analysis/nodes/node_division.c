/* Takes each moment of a node's meter from one sampler, and divides it among the processes alive.
 *
 * The sampler is one that has a timeline, or else the one that sampled longest. A total is an
 * estimate if it takes part of a process's samples, or if there is a gap between two samplers. */
#include "analysis/nodes/nodes.h"

#include "reader/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define UNSAMPLED "no process sampled it twice"

struct division {
    struct cover cover; /* of the lives and the samplers; a piece's owner is a sampler + 1 */
    size_t *alive;      /* for each piece */
};

static bool is_better(const struct node_sampler *one, const struct node_sampler *other)
{
    if (one->has_timeline != other->has_timeline)
        return one->has_timeline;
    return stretch_ns(one->sampled) > stretch_ns(other->sampled);
}

static struct division division_of(const struct node_metric *metric, const struct node_meter *meter)
{
    size_t count = metric->life_count + meter->sampler_count;
    struct stretch *stretches = allocate(count, sizeof *stretches);
    for (size_t i = 0; i < count; i++)
        stretches[i] = i < metric->life_count ? metric->lives[i]
                                              : meter->samplers[i - metric->life_count].sampled;
    struct cover cover = cover_of(stretches, count);
    size_t *alive = allocate(cover.count, sizeof *alive);
    for (size_t at = 0; at < cover.count; at++)
        cover.pieces[at].owner = 0;
    for (size_t i = 0; i < count; i++) {
        size_t end = cover_find(&cover, stretches[i].end), sampler = i - metric->life_count;
        for (size_t at = cover_find(&cover, stretches[i].begin); at < end; at++) {
            size_t *owner = &cover.pieces[at].owner;
            if (i < metric->life_count)
                alive[at]++;
            else if (!*owner || is_better(&meter->samplers[sampler], &meter->samplers[*owner - 1]))
                *owner = sampler + 1;
        }
    }
    free(stretches);
    return (struct division){cover, alive};
}

/* How a sampler's total, which is exact, is laid over its time. What the timeline lacks at either
 * end gets the rest, evenly. */
struct layout {
    double factor, rest_per_ns;
};

static struct layout layout_of(struct node_sampler *sampler)
{
    struct growth traced = curve_over(&sampler->curve, sampler->sampled);
    double rest = sampler->total - traced.amount;
    double rest_ns = (double)stretch_ns(sampler->sampled) - traced.ns;
    if (rest_ns >= 1 && rest >= 0)
        return (struct layout){1, rest / rest_ns};
    return (struct layout){traced.amount != 0 ? sampler->total / traced.amount : 0, 0};
}

/* Returns the piece's amount. */
static double add_piece(struct node_meter *meter, struct node_sampler *sampler,
                        struct stretch piece, double alive)
{
    struct layout layout = layout_of(sampler);
    double sum = 0;
    for (struct stretch part = {0, piece.begin}; part.end < piece.end;) {
        uint64_t next = curve_next(&sampler->curve, part.end);
        part = (struct stretch){part.end, next < piece.end ? next : piece.end};
        struct growth traced = curve_over(&sampler->curve, part);
        double ns = (double)stretch_ns(part);
        double amount = traced.ns > 0 ? traced.amount * layout.factor : layout.rest_per_ns * ns;
        curve_add(&meter->each, part, (struct growth){amount / alive, ns});
        if (traced.ns > 0)
            curve_add(&meter->traced, part, (struct growth){amount / alive, ns});
        sum += amount;
    }
    return sum;
}

static void judge(struct node_total *total, const struct node_meter *meter,
                  const uint64_t *owned_ns, uint64_t missed_ns, const struct names *names)
{
    if (missed_ns) {
        total->reading =
            reading_doubted(total->reading, "not sampled while one process took over from another");
        total->reading.coverage = (double)total->ns / ((double)total->ns + (double)missed_ns);
    }
    for (size_t i = 0; i < meter->sampler_count; i++) {
        const struct node_sampler *sampler = &meter->samplers[i];
        if (owned_ns[i] && sampler->doubt)
            total->reading =
                reading_doubted(total->reading, names_text(names, sampler->doubt).bytes);
        else if (owned_ns[i] && owned_ns[i] < stretch_ns(sampler->sampled))
            total->reading = reading_doubted(total->reading,
                                             "pieced together from processes that overlap in part");
    }
}

static void settle_meter(struct node_meter *meter, const struct node_metric *metric,
                         const struct names *names)
{
    struct division division = division_of(metric, meter);
    struct node_total total = {reading_measured(0), 0};
    uint64_t *owned_ns = allocate(meter->sampler_count, sizeof *owned_ns);
    uint64_t missed_ns = 0, waiting_ns = 0;
    for (size_t at = 0; at < division.cover.count; at++) {
        const struct piece *piece = &division.cover.pieces[at];
        uint64_t ns = stretch_ns(piece->stretch);
        if (!piece->owner) {
            waiting_ns += total.ns && division.alive[at] ? ns : 0;
            continue;
        }
        total.reading.value += add_piece(meter, &meter->samplers[piece->owner - 1], piece->stretch,
                                         (double)larger(division.alive[at], 1));
        total.ns += ns;
        owned_ns[piece->owner - 1] += ns;
        missed_ns = waiting_ns;
    }
    judge(&total, meter, owned_ns, missed_ns, names);
    if (!total.ns)
        total.reading = reading_absent(UNSAMPLED);
    else if (!(fabsl(total.reading.value) <= DBL_MAX))
        total.reading = reading_absent("the sum is too large to hold");
    meter->total = total;
    for (size_t i = 0; i < meter->sampler_count; i++) {
        free(meter->samplers[i].curve.points);
        meter->samplers[i].curve = (struct curve){0};
    }
    free(owned_ns);
    free(division.alive);
    free(division.cover.pieces);
}

void node_metric_settle(struct node_metric *metric, const struct names *names)
{
    metric->total = (struct node_total){reading_absent(UNSAMPLED), 0};
    long double ns = 0;
    const char *doubt = NULL;
    for (size_t i = 0, summed = 0; i < metric->meter_count; i++) {
        settle_meter(&metric->meters[i], metric, names);
        if (metric->meters[i].total.reading.standing == ABSENT) {
            doubt = "some of its tracks have no total";
            continue;
        }
        reading_add(&metric->total.reading, metric->meters[i].total.reading, &summed);
        ns += metric->meters[i].total.ns;
        metric->total.ns = (uint64_t)(ns / summed);
    }
    metric->total.reading = reading_doubted(metric->total.reading, doubt);
}
