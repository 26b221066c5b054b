/* Stacks are not in the streams of the threads that they were taken from, and are in no order. So
 * a batch of them is sorted by thread and time, and then laid beside each thread's regions. */
#include "analysis/sampling/stack_samples.h"

#include "analysis/team/notes.h"
#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

/* 32 MB. Each batch takes one more pass over the timeline. */
enum { BATCH_LIMIT = 1 << 20 };

struct sample {
    uint64_t time_ns, ns;
    uint32_t tid, frame, node;
};

struct collection {
    struct stack_samples *samples;
    struct timeline_input input;
    struct interval window;
    struct names addresses;
    struct map frames_by_caller, stacks_by_frame;
    struct sample *batch;
    size_t count;
};

static int by_thread_and_time(const void *a, const void *b)
{
    const struct sample *left = a, *right = b;
    return left->tid != right->tid ? ORDER(left->tid, right->tid)
                                   : ORDER(left->time_ns, right->time_ns);
}

static struct sample *first_from(const struct collection *collection, struct sample from)
{
    size_t low = 0, high = collection->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_thread_and_time(&collection->batch[middle], &from) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return collection->batch + low;
}

/* Gives the thread's samples since its last edge to `node`. */
static void pass_edge(const struct collection *collection, struct timeline_thread *thread,
                      uint64_t edge_ns, uint32_t node)
{
    struct sample *next = thread->data, *end = collection->batch + collection->count;
    if (!next)
        next = first_from(collection, (struct sample){edge_ns, .tid = thread->tid});
    for (; next < end && next->tid == thread->tid && next->time_ns < edge_ns; next++)
        next->node = node;
    thread->data = next;
}

static void at_begin(void *self, struct timeline_thread *thread)
{
    const struct timeline_region *top = &thread->stack[thread->depth - 1];
    pass_edge(self, thread, top->begin_ns, thread->depth > 1 ? top[-1].node : 0);
}

static void at_end(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    pass_edge(self, thread, end_ns, thread->stack[thread->depth - 1].node);
}

static void settle_batch(struct collection *collection)
{
    struct stack_samples *samples = collection->samples;
    if (collection->count && collection->input.profile->region_count) {
        array_sort(collection->batch, collection->count, sizeof *collection->batch,
                   by_thread_and_time);
        timeline_decode(&collection->input,
                        &(struct timeline_visitor){collection, .begin = at_begin, .end = at_end});
    }
    for (size_t i = 0; i < collection->count; i++) {
        const struct sample *sample = &collection->batch[i];
        uint64_t key = map_pair(sample->frame, sample->node);
        if (!map_get(&collection->stacks_by_frame, key)) {
            *APPEND(samples->stacks, samples->stack_count) =
                (struct sampled_stack){.frame = sample->frame, .node = sample->node};
            map_set(&collection->stacks_by_frame, key, (uint32_t)samples->stack_count);
        }
        struct sampled_stack *stack =
            &samples->stacks[map_get(&collection->stacks_by_frame, key) - 1];
        stack->samples++;
        stack->ns = capped_sum(stack->ns, sample->ns);
    }
    free(collection->batch);
    collection->batch = NULL;
    collection->count = 0;
}

static uint32_t frame_below(struct collection *collection, uint32_t caller, uint32_t module,
                            uint64_t address)
{
    struct stack_samples *samples = collection->samples;
    const uint64_t both[] = {module, address};
    uint64_t key = map_pair(
        caller, names_add(&collection->addresses, (struct text){(const char *)both, sizeof both}));
    uint32_t frame = map_get(&collection->frames_by_caller, key);
    if (frame)
        return frame;
    *APPEND(samples->frames, samples->frame_count) =
        (struct sampled_frame){caller, module, address};
    map_set(&collection->frames_by_caller, key, (uint32_t)samples->frame_count);
    return (uint32_t)samples->frame_count;
}

static uint32_t innermost_frame(struct collection *collection, const struct timeline_record *record)
{
    struct timeline_value values[PMTAP_STACK_MAX];
    struct profile_list rest = record->values;
    size_t count = 0;
    while (count < COUNT_OF(values) && timeline_next_value(&rest, &values[count]))
        count++;
    bool is_cut = record->category == PMTAP_STACK_CUT || count < record->values.count;
    uint32_t frame = is_cut ? frame_below(collection, 0, MISSING_FRAMES, 0) : 0;
    if (!count)
        return frame_below(collection, frame, 0, 0);
    while (count--)
        frame = frame_below(collection, frame, values[count].metric, values[count].word);
    return frame;
}

static void collect(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct collection *collection = self;
    if (event->kind != TIMELINE_BACKEND || event->record->kind != PMTAP_RECORD_STACK)
        return;
    const struct timeline_record *record = event->record;
    collection->samples->found++;
    if (record->begin_ns < collection->window.begin || record->begin_ns >= collection->window.end)
        return;
    *APPEND(collection->batch, collection->count) =
        (struct sample){record->begin_ns, record->count, (uint32_t)record->correlation,
                        innermost_frame(collection, record), 0};
    if (collection->count == BATCH_LIMIT)
        settle_batch(collection);
}

static void read_stacks(struct stack_samples *samples, const struct recording *recording,
                        const struct profile *profile, struct interval window)
{
    struct collection collection = {samples, recording_open_timeline(recording, profile),
                                    .window = window};
    timeline_decode(&collection.input, &(struct timeline_visitor){&collection, .event = collect});
    settle_batch(&collection);
    recording_close_timeline(&collection.input);
    names_free(&collection.addresses);
    map_free(&collection.frames_by_caller);
    map_free(&collection.stacks_by_frame);
}

static uint64_t total_of(const struct profile *profile, const struct profile_metric *metric)
{
    double sum = 0;
    for (size_t i = 0; i < profile->tally_count; i++)
        if (profile->tallies[i].kind == PMTAP_NODE_SAMPLE && profile->tallies[i].name == metric->id)
            sum += profile->tallies[i].sum;
    return sum > 0 && sum < 0x1p64 ? (uint64_t)sum : 0;
}

/* Of pmtap's own sampler, or else of any other backend. */
static struct stack_samples totals_of_sampler(const struct profile *profile, bool is_own)
{
    struct stack_samples samples = {0};
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct profile_metric *metric = &profile->metrics[i];
        if (text_is(metric->backend, "sample") != is_own)
            continue;
        if (text_is(metric->name, "samples-lost"))
            samples.lost = total_of(profile, metric);
        if (!text_is(metric->name, "samples"))
            continue;
        samples.is_wanted = true;
        samples.taken = total_of(profile, metric);
        if (metric->status < 0)
            samples.failure = metric->reason;
    }
    return samples;
}

struct stack_samples stack_samples_of(const struct recording *recording,
                                      const struct profile *profile, const struct interval *window,
                                      struct notes *notes)
{
    struct stack_samples samples = totals_of_sampler(profile, true);
    bool is_own = samples.is_wanted;
    if (!is_own)
        samples = totals_of_sampler(profile, false);
    if (samples.is_wanted && window && profile->process.has_timeline) {
        if (!notes_are_given(notes))
            read_stacks(&samples, recording, profile, *window);
        NOTE(notes, samples.found);
        NOTE_ITEMS(notes, samples.frames, samples.frame_count);
        NOTE_ITEMS(notes, samples.stacks, samples.stack_count);
    }
    if (is_own || samples.found)
        return samples;
    stack_samples_free(&samples); /* to another backend, `samples` may mean anything */
    return (struct stack_samples){0};
}

void stack_samples_free(struct stack_samples *samples)
{
    free(samples->frames);
    free(samples->stacks);
}
