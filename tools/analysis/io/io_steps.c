#include "analysis/io/io_steps.h"

#include "reader/memory.h"

#include <stdlib.h>

/* Of a step. A window opens a moment after its step, and quick calls are only in the totals. */
#define MOST_UNSEEN 0.01

/* A process that takes steps, with its workers. */
struct family {
    const struct io_trace *head;
    struct stretches calls, unhidden, unseen;
    bool lacks_calls;
};

static bool works_for(const struct recording *worker, const struct recording *head)
{
    if (!text_equal(worker->host, head->host))
        return false;
    bool found = worker == head || head->rank != NO_RANK ||
                 (head->tree.length && text_equal(worker->tree, head->tree));
    for (struct text rest = worker->ancestors; rest.length && head->identity.length && !found;)
        found = text_equal(text_split(&rest, ' '), head->identity);
    return found;
}

static void add_to(struct io_step *sum, const struct io_step *more)
{
    if (!sum->ranks || more->most_ns > sum->most_ns) {
        sum->most_ns = more->most_ns;
        sum->most_at = more->most_at;
    }
    sum->ranks += more->ranks;
    sum->time_ns = capped_sum(sum->time_ns, more->time_ns);
    sum->io_ns = capped_sum(sum->io_ns, more->io_ns);
    sum->unhidden_ns = capped_sum(sum->unhidden_ns, more->unhidden_ns);
}

static bool is_unseen(const struct stretches *unseen, struct stretch step)
{
    return (double)stretches_ns_within(unseen, step) > MOST_UNSEEN * (double)stretch_ns(step);
}

static void add_step(struct io_steps *steps, const struct family *family, struct traced_step step)
{
    const struct io_trace *head = family->head;
    if (is_unseen(&head->unseen, step.stretch))
        return;
    if (family->lacks_calls || is_unseen(&family->unseen, step.stretch))
        steps->doubt = "I/O calls that are not on the timeline are missing from the steps";
    else if (!head->computing.count && !steps->doubt)
        steps->doubt = "no region within the steps marks the computing, so no I/O counts as hidden";
    struct io_step found = {
        .ranks = 1,
        .time_ns = stretch_ns(step.stretch),
        .io_ns = stretches_ns_within(&family->calls, step.stretch),
        .unhidden_ns = stretches_ns_within(&family->unhidden, step.stretch),
        .most_at = {head->recording->rank, head->recording->process.pid},
    };
    found.most_ns = found.unhidden_ns;
    if (!map_get(&steps->by_number, step.number)) {
        APPEND(steps->items, steps->count)->number = step.number;
        map_set(&steps->by_number, step.number, (uint32_t)steps->count);
    }
    add_to(&steps->items[map_get(&steps->by_number, step.number) - 1], &found);
}

static bool step_at_once(const struct io_trace *one, const struct io_trace *other)
{
    return one != other && other->step_count &&
           one->steps->stretch.begin < other->steps[other->step_count - 1].stretch.end &&
           other->steps->stretch.begin < one->steps[one->step_count - 1].stretch.end;
}

static void add_family(struct io_steps *steps, const struct io_trace *head, bool *is_taken)
{
    struct family family = {.head = head};
    double missing_ns = 0, steps_ns = 0;
    for (size_t i = 0; i < steps->held_count; i++) {
        const struct io_trace *member = &steps->held[i];
        if (!works_for(member->recording, head->recording))
            continue;
        if (step_at_once(head, member)) {
            is_taken[i] = true;
            steps->doubt = "several processes take steps at once, and all but the first are "
                           "taken for its workers";
        }
        stretches_add_all(&family.calls, &member->calls);
        if (member->has_calls)
            stretches_add_all(&family.unseen, &member->unseen);
        missing_ns += (double)member->missing_ns;
    }
    for (size_t i = 0; i < head->step_count; i++)
        steps_ns += (double)stretch_ns(head->steps[i].stretch);
    family.lacks_calls = missing_ns > MOST_UNSEEN * steps_ns;
    stretches_settle(&family.calls);
    stretches_settle(&family.unseen);
    stretches_add_all(&family.unhidden, &family.calls);
    stretches_remove(&family.unhidden, &head->computing);
    for (size_t i = 0; i < head->step_count; i++)
        add_step(steps, &family, head->steps[i]);
    stretches_free(&family.calls);
    stretches_free(&family.unhidden);
    stretches_free(&family.unseen);
}

static void drop_held(struct io_steps *steps)
{
    for (size_t i = 0; i < steps->held_count; i++)
        io_trace_free(&steps->held[i]);
    free(steps->held);
    steps->held = NULL;
    steps->held_count = 0;
}

static void add_held(struct io_steps *steps)
{
    bool *is_taken = allocate(steps->held_count, sizeof *is_taken);
    for (size_t i = 0; i < steps->held_count; i++)
        if (steps->held[i].step_count && !is_taken[i])
            add_family(steps, &steps->held[i], is_taken);
    free(is_taken);
    drop_held(steps);
}

void io_steps_add(struct io_steps *steps, struct io_trace *trace)
{
    if (!trace->has_calls && !trace->step_count)
        return;
    if (steps->held_count && steps->held->recording->rank != trace->recording->rank)
        add_held(steps);
    *APPEND(steps->held, steps->held_count) = *trace;
    *trace = (struct io_trace){0};
}

static int by_number(const void *a, const void *b)
{
    const struct io_step *left = a, *right = b;
    return ORDER(left->number, right->number);
}

void io_steps_settle(struct io_steps *steps, bool has_steps, bool reads_timeline)
{
    add_held(steps);
    array_sort(steps->items, steps->count, sizeof *steps->items, by_number);
    if (!has_steps)
        steps->absence = "unhidden I/O is found for each step, and pmtap_step was not called";
    else if (!reads_timeline)
        steps->absence = "unhidden I/O is found on the timeline, which was not read";
    else if (!steps->count)
        steps->absence = "unhidden I/O is found on the timeline, which has no whole step";
}

void io_steps_free(struct io_steps *steps)
{
    drop_held(steps);
    free(steps->items);
    map_free(&steps->by_number);
}

struct io_step io_steps_sum(const struct io_step *items, size_t count)
{
    struct io_step sum = {0};
    for (size_t i = 0; i < count; i++)
        add_to(&sum, &items[i]);
    return sum;
}

struct reading io_steps_reading(const struct io_steps *steps, long double ns)
{
    if (steps->absence)
        return reading_absent(steps->absence);
    return reading_doubted(reading_measured(ns), steps->doubt);
}
