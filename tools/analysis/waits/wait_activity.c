#include "analysis/waits/wait_activity.h"

#include "reader/memory.h"

#include <stdlib.h>

enum { SHORTEST_STRIDE = 32 };

static uint32_t column_of(struct activity *activity, uint32_t pursuit)
{
    uint32_t number = map_get(&activity->columns, pursuit);
    if (number)
        return number - 1;
    *APPEND(activity->pursuits, activity->column_count) = pursuit;
    map_set(&activity->columns, pursuit, (uint32_t)activity->column_count);
    return (uint32_t)activity->column_count - 1;
}

/* Steps never go back, and one that took no time gives way to the next. */
static void add_step(struct activity *activity, uint64_t ns, uint32_t pursuit)
{
    struct activity_step step = {ns, column_of(activity, pursuit)};
    struct activity_step *last = &activity->steps[activity->step_count - 1];
    if (ns <= last->ns)
        last->column = step.column;
    else if (last->column != step.column)
        *APPEND(activity->steps, activity->step_count) = step;
}

static void add_thread(struct activity *activity, const struct trace *trace,
                       const struct trace_thread *thread, const uint64_t *waited_until)
{
    const struct trace_edge *edge = trace->edges + thread->first_edge;
    const struct trace_edge *last_edge = edge + thread->edge_count;
    uint32_t region = WHOLE_PROCESS;
    (void)APPEND(activity->steps, activity->step_count);
    for (uint32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        const struct trace_call *call = &trace->calls[i];
        uint64_t ready_ns = call->begin_ns - call->polled_ns;
        for (; edge < last_edge && edge->ns <= call->begin_ns; edge++) {
            region = edge->path;
            if (edge->ns < ready_ns)
                add_step(activity, edge->ns, pursuit_of(region, false));
        }
        if (waited_until[i] > ready_ns)
            add_step(activity, ready_ns, pursuit_of(call->path, true));
        /* Polls after the partner had come were other calls than this, so they are the region's. */
        add_step(activity, larger(ready_ns, waited_until[i]), pursuit_of(region, false));
        add_step(activity, larger(call->begin_ns, waited_until[i]), pursuit_of(call->path, false));
        add_step(activity, call->end_ns, pursuit_of(region, false));
    }
}

static uint64_t step_length(const struct activity *activity, size_t step)
{
    return capped_difference(activity->steps[step + 1].ns, activity->steps[step].ns);
}

static void prepare(struct activity *activity)
{
    size_t columns = activity->column_count;
    activity->times = allocate(columns, sizeof *activity->times);
    activity->touched = allocate(columns, sizeof *activity->touched);
    activity->stride = larger(columns, SHORTEST_STRIDE);
    size_t rows = activity->step_count / activity->stride + 1;
    activity->sums = allocate(rows * columns, sizeof *activity->sums);
    for (size_t row = 1; row < rows && row * activity->stride < activity->step_count; row++) {
        uint64_t *sums = activity->sums + row * columns;
        memcpy(sums, sums - columns, columns * sizeof *sums);
        for (size_t i = (row - 1) * activity->stride; i < row * activity->stride; i++)
            sums[activity->steps[i].column] += step_length(activity, i);
    }
}

void activity_init(struct activity *activity, const struct trace *trace,
                   const uint64_t *waited_until)
{
    *activity = (struct activity){0};
    column_of(activity, pursuit_of(WHOLE_PROCESS, false));
    for (size_t i = 0; i < trace->thread_count; i++) {
        struct trace_thread thread = trace->threads[i];
        thread.first_edge = (uint32_t)activity->step_count;
        add_thread(activity, trace, &trace->threads[i], waited_until);
        thread.edge_count = (uint32_t)activity->step_count - thread.first_edge;
        *APPEND(activity->trace.threads, activity->trace.thread_count) = thread;
    }
    prepare(activity);
}

void activity_store(const struct activity *activity, struct spool *spool, size_t bin)
{
    const struct trace *trace = &activity->trace;
    spool_put_array(spool, bin, trace->threads, trace->thread_count, sizeof *trace->threads);
    spool_put_array(spool, bin, activity->steps, activity->step_count, sizeof *activity->steps);
    spool_put_array(spool, bin, activity->pursuits, activity->column_count, sizeof(uint32_t));
}

void activity_load(struct activity *activity, const struct spool *spool, size_t bin)
{
    *activity = (struct activity){0};
    struct trace *trace = &activity->trace;
    struct parcel parcel = spool_read(spool, bin);
    trace->threads = parcel_take_array(&parcel, &trace->thread_count, sizeof *trace->threads);
    activity->steps = parcel_take_array(&parcel, &activity->step_count, sizeof *activity->steps);
    activity->pursuits = parcel_take_array(&parcel, &activity->column_count, sizeof(uint32_t));
    parcel_free(&parcel);
    for (uint32_t i = 0; i < activity->column_count; i++)
        map_set(&activity->columns, activity->pursuits[i], i + 1);
    prepare(activity);
}

void activity_free(struct activity *activity)
{
    trace_free(&activity->trace);
    free(activity->steps);
    free(activity->pursuits);
    map_free(&activity->columns);
    free(activity->sums);
    free(activity->times);
    free(activity->touched);
}

static size_t step_at(const struct activity *activity, const struct trace_thread *thread,
                      uint64_t ns)
{
    size_t step = thread->first_edge;
    for (size_t end = step + thread->edge_count; end - step > 1;) {
        size_t middle = step + (end - step) / 2;
        if (activity->steps[middle].ns <= ns)
            step = middle;
        else
            end = middle;
    }
    return step;
}

static void add_time(struct activity *activity, uint64_t column, uint64_t ns)
{
    if (ns && !activity->times[column])
        activity->touched[activity->touched_count++] = (uint32_t)column;
    activity->times[column] += ns;
}

/* Adds the whole rows between two steps, if there are some, and returns the step after them. */
static size_t leap(struct activity *activity, size_t step, size_t last)
{
    size_t columns = activity->column_count, row = last / activity->stride;
    const uint64_t *before = activity->sums + step / activity->stride * columns;
    const uint64_t *after = activity->sums + row * columns;
    for (size_t i = 0; i < columns && before != after; i++)
        add_time(activity, i, after[i] - before[i]);
    return row * activity->stride;
}

void activity_measure(struct activity *activity, uint32_t call, uint64_t begin_ns, uint64_t end_ns)
{
    while (activity->touched_count)
        activity->times[activity->touched[--activity->touched_count]] = 0;
    const struct trace_thread *thread = thread_of_call(&activity->trace, call);
    thread = thread ? thread : activity->trace.threads;
    const struct activity_step *steps = activity->steps;
    size_t step = step_at(activity, thread, begin_ns), last = step_at(activity, thread, end_ns);
    for (size_t next_row = (step / activity->stride + 1) * activity->stride; step < last;) {
        add_time(activity, steps[step].column, steps[step + 1].ns - begin_ns);
        if (++step == next_row)
            step = leap(activity, step, last);
        begin_ns = steps[step].ns;
    }
    add_time(activity, steps[last].column, end_ns - begin_ns);
}
