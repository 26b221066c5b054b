/* Collectives of all the ranks cut the run into rounds. Within a round, each thread's work in the
 * region falls into parts, and the k-th parts of all threads make a step. */
#include "replay/balance.h"

#include "reader/memory.h"

#include <stdlib.h>

/* What sets a part off from the one before it. */
enum cut { CUT_AT_CALLS, CUT_AT_ENTRIES, CUT_AT_STEPS, CUT_NOWHERE };

/* The slices from `first` up to, and not including, `end`. */
struct range {
    uint32_t first, end;
};

struct worker {
    struct range rest, round, step; /* `rest` follows the round, and `round` the step */
    uint32_t path;                  /* of the region, somewhere in this thread */
    uint64_t work;                  /* in the step */
};

struct balancer {
    struct slice *slices;
    const bool *is_inside;
    struct worker *workers;
    struct balance_outcome outcome;
};

static bool is_work(const struct balancer *balancer, const struct slice *slice)
{
    return slice->kind == SLICE_COMPUTE && balancer->is_inside[slice->path];
}

static bool is_cut(const struct balancer *balancer, const struct slice *slice, enum cut cut)
{
    if (cut == CUT_AT_CALLS) /* one such as a write ties the rank to no other */
        return slice->kind == SLICE_CALL ? slice->inputs != 0 : slice->kind != SLICE_COMPUTE;
    if (cut == CUT_AT_ENTRIES)
        return !balancer->is_inside[slice->path];
    return cut == CUT_AT_STEPS && slice->flags & SLICE_BEGINS_STEP;
}

/* Takes a part from the front of `range`. Returns whether it has work. */
static bool take_part(const struct balancer *balancer, struct range *range, enum cut cut)
{
    bool has_work = false;
    for (; range->first < range->end; range->first++) {
        const struct slice *slice = &balancer->slices[range->first];
        if (has_work && is_cut(balancer, slice, cut))
            break;
        has_work |= is_work(balancer, slice);
    }
    return has_work;
}

/* How many parts each thread has in this round, or 0 if they differ. */
static uint64_t common_parts(const struct balancer *balancer, enum cut cut, uint64_t *most)
{
    uint64_t common = 0;
    *most = 0;
    for (size_t i = 0; i < balancer->outcome.threads; i++) {
        uint64_t count = 0;
        for (struct range rest = balancer->workers[i].round; take_part(balancer, &rest, cut);)
            count++;
        common = !i || count == common ? count : 0;
        *most = larger(*most, count);
    }
    return common;
}

/* A thread that had none of the work does its share just before the round ends. */
static void give_to_idle(const struct balancer *balancer, const struct worker *worker,
                         uint64_t share)
{
    for (uint32_t i = worker->step.end; i-- > worker->step.first;) {
        struct slice *slice = &balancer->slices[i];
        if (slice->kind == SLICE_COMPUTE) {
            slice->path = share > slice->cost ? worker->path : slice->path;
            slice->cost = capped_sum(slice->cost, share);
            return;
        }
    }
}

/* Rounds the running sum, so that many short slices lose nothing. */
static void resize(const struct balancer *balancer, const struct worker *worker, uint64_t share)
{
    uint64_t before = 0, after = 0;
    for (uint32_t i = worker->step.first; i < worker->step.end; i++) {
        struct slice *slice = &balancer->slices[i];
        if (is_work(balancer, slice)) {
            before += slice->cost;
            slice->cost = (uint64_t)((__uint128_t)before * share / worker->work) - after;
            after += slice->cost;
        }
    }
}

static void balance_step(struct balancer *balancer, enum cut cut)
{
    struct worker *end = balancer->workers + balancer->outcome.threads;
    __uint128_t total = 0;
    for (struct worker *worker = balancer->workers; worker < end; worker++) {
        worker->step.first = worker->round.first;
        take_part(balancer, &worker->round, cut);
        worker->step.end = worker->round.first;
        worker->work = 0;
        for (uint32_t i = worker->step.first; i < worker->step.end; i++)
            if (is_work(balancer, &balancer->slices[i]))
                worker->work = capped_sum(worker->work, balancer->slices[i].cost);
        total += worker->work;
    }
    for (const struct worker *worker = balancer->workers; worker < end; worker++) {
        uint64_t share = (uint64_t)(total / balancer->outcome.threads);
        (worker->work ? resize : give_to_idle)(balancer, worker, share);
    }
}

static bool round_has_hidden(const struct balancer *balancer)
{
    for (size_t i = 0; i < balancer->outcome.threads; i++)
        for (uint32_t at = balancer->workers[i].round.first; at < balancer->workers[i].round.end;)
            if (balancer->slices[at++].kind == SLICE_HIDDEN)
                return true;
    return false;
}

static void balance_round(struct balancer *balancer)
{
    enum cut finest = CUT_NOWHERE;
    uint64_t steps = 0, most = 0; /* parts between calls: only there can a rank wait */
    for (enum cut cut = CUT_AT_CALLS; cut < CUT_NOWHERE; cut++) {
        uint64_t most_parts, parts = common_parts(balancer, cut, &most_parts);
        most = cut == CUT_AT_CALLS ? most_parts : most;
        if (parts > steps) {
            steps = parts;
            finest = cut;
        }
    }
    if (!most)
        return;
    bool is_rough = steps <= 1 && most > 1;
    if ((is_rough || !steps) && round_has_hidden(balancer)) {
        balancer->outcome.hidden_steps++;
        return;
    }
    balancer->outcome.rough_steps += is_rough;
    for (uint64_t i = 0; i < larger(steps, 1); i++)
        balance_step(balancer, finest);
}

/* Returns how many rounds each thread has, or 0 if they differ. */
static uint64_t find_workers(struct balancer *balancer, const struct graph *graph)
{
    uint64_t common = 0;
    for (size_t i = 0; i < graph->thread_count; i++) {
        struct worker worker = {.rest = {graph->lanes[i].first, graph->lanes[i].last}};
        uint64_t rounds = 1;
        for (uint32_t at = worker.rest.first; at < worker.rest.end; at++) {
            rounds += !!(graph->slices[at].flags & SLICE_MEETS_ALL);
            if (!worker.path && is_work(balancer, &graph->slices[at]))
                worker.path = graph->slices[at].path;
        }
        if (worker.path) {
            common = !balancer->outcome.threads || rounds == common ? rounds : 0;
            *APPEND(balancer->workers, balancer->outcome.threads) = worker;
        }
    }
    return common;
}

static void take_round(const struct balancer *balancer, struct worker *worker, bool is_last)
{
    uint32_t end = is_last ? worker->rest.end : worker->rest.first;
    while (end < worker->rest.end)
        if (balancer->slices[end++].flags & SLICE_MEETS_ALL)
            break;
    worker->round = (struct range){worker->rest.first, end};
    worker->rest.first = end;
}

struct balance_outcome balance(struct graph *graph, const bool *is_inside)
{
    struct balancer balancer = {.slices = graph->slices, .is_inside = is_inside};
    for (uint64_t rounds = larger(find_workers(&balancer, graph), 1); rounds; rounds--) {
        for (size_t i = 0; i < balancer.outcome.threads; i++)
            take_round(&balancer, &balancer.workers[i], rounds == 1);
        balance_round(&balancer);
    }
    free(balancer.workers);
    return balancer.outcome;
}
