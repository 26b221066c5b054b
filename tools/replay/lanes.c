#include "replay/lanes.h"

#include "reader/memory.h"

#include <stdlib.h>

/* Leaves numbers for the slices of collectives. */
#define MOST_SLICES (UINT32_MAX / 4)

struct cutter {
    struct graph *graph;
    const struct trace_edge *current, *end;
    uint64_t now;
};

static uint32_t cut(struct cutter *cutter, uint64_t ns, enum slice_kind kind, uint32_t path)
{
    cutter->now = larger(cutter->now, ns);
    return graph_add_slice(cutter->graph, cutter->now, kind, path);
}

static uint32_t resume(struct cutter *cutter, uint64_t ns)
{
    if (cutter->current->flags & EDGE_HIDDEN)
        return cut(cutter, ns, SLICE_HIDDEN, WHOLE_PROCESS);
    return cut(cutter, ns, SLICE_COMPUTE, cutter->current->path);
}

static void pass_edges(struct cutter *cutter, uint64_t until)
{
    while (cutter->current + 1 < cutter->end && cutter->current[1].ns <= until) {
        cutter->current++;
        uint32_t slice = resume(cutter, cutter->current->ns);
        if (cutter->current->flags & EDGE_STEP)
            cutter->graph->slices[slice].flags = SLICE_BEGINS_STEP;
    }
}

/* Only the sum of the polls is known, so they are taken to come last. */
static void add_polls(struct cutter *cutter, const struct trace_call *call)
{
    uint64_t begin = capped_difference(call->begin_ns, call->polled_ns);
    pass_edges(cutter, begin);
    uint32_t slice = cut(cutter, begin, SLICE_CALL, call->path);
    cutter->graph->slices[slice].flags = SLICE_POLLS;
}

static void add_thread(struct graph *graph, const struct trace *trace,
                       const struct trace_thread *thread, uint32_t *slices)
{
    const struct trace_edge *edges = &trace->edges[thread->first_edge];
    struct cutter cutter = {.graph = graph, .current = edges, .end = edges + thread->edge_count};
    cut(&cutter, 0, SLICE_START, WHOLE_PROCESS);
    resume(&cutter, edges->ns);
    for (uint32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        const struct trace_call *call = &trace->calls[i];
        if (call->polled_ns)
            add_polls(&cutter, call);
        else
            pass_edges(&cutter, call->begin_ns);
        slices[i] = cut(&cutter, call->begin_ns, SLICE_CALL, call->path);
        while (cutter.current + 1 < cutter.end && cutter.current[1].ns < call->end_ns)
            cutter.current++;
        resume(&cutter, call->end_ns);
    }
    pass_edges(&cutter, UINT64_MAX);
    cut(&cutter, 0, SLICE_MARK, WHOLE_PROCESS);
}

static bool add_process(struct lanes *lanes, struct graph *graph, const struct trace *trace,
                        uint32_t process, int32_t rank)
{
    if (graph->slice_count + 3 * (trace->call_count + trace->thread_count) + trace->edge_count >
        MOST_SLICES)
        return false;
    if (!trace->thread_count)
        return true;
    lanes->ranks += !graph->lane_count || graph->lanes[graph->lane_count - 1].rank != rank;
    lanes->slices[process] = allocate(trace->call_count, sizeof **lanes->slices);
    for (size_t i = 0; i < trace->thread_count; i++) {
        graph_add_lane(graph, rank);
        add_thread(graph, trace, &trace->threads[i], lanes->slices[process]);
    }
    return true;
}

bool lanes_add(struct lanes *lanes, struct graph *graph, const struct messages *messages)
{
    const struct run *run = messages->run;
    *lanes = (struct lanes){.slices = allocate(run->count, sizeof *lanes->slices),
                            .process_count = run->count};
    bool fits = true;
    for (uint32_t i = 0; fits && i < run->count; i++) {
        if (run->recordings[i]->rank == NO_RANK)
            continue;
        struct trace trace = messages_aligned_trace(messages, i);
        fits = add_process(lanes, graph, &trace, i, run->recordings[i]->rank);
        trace_free(&trace);
    }
    return fits;
}

void lanes_free(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->process_count; i++)
        free(lanes->slices[i]);
    free(lanes->slices);
}

uint32_t lanes_slice(const struct lanes *lanes, uint32_t process, uint32_t call)
{
    return call == NO_CALL || !lanes->slices[process] ? NO_SLICE : lanes->slices[process][call];
}
