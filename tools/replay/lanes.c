#include "replay/lanes.h"

#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>

/* Leaves numbers for the slices of collectives. */
#define MOST_SLICES (UINT32_MAX / 4)

struct cutter {
    struct graph *graph;
    const struct path *paths;
    const bool *makes_calls; /* by path */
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
    uint32_t path = cutter->current->path;
    return cut(cutter, ns, cutter->paths[path].library ? SLICE_CALL : SLICE_COMPUTE, path);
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

static uint64_t room_for_polls(const struct cutter *cutter, uint32_t slice, uint64_t end)
{
    const struct graph *graph = cutter->graph;
    bool has_room = graph->slices[slice].kind == SLICE_COMPUTE &&
                    cutter->makes_calls[graph->slices[slice].path];
    return has_room ? end - graph->begins[slice] : 0;
}

/* Only the sum of the polls is known. It is taken from the slices since `first`, latest first, and
 * put before the call. A region that makes no calls has no polls, and keeps its time. */
static void add_polls(struct cutter *cutter, const struct trace_call *call, uint32_t first)
{
    struct graph *graph = cutter->graph;
    uint32_t polls = cut(cutter, call->begin_ns, SLICE_CALL, call->path), at = polls;
    graph->slices[polls].flags = SLICE_POLLS;
    uint64_t room = 0;
    for (; at > first && room < call->polled_ns; at--)
        room += room_for_polls(cutter, at - 1, graph->begins[at]);
    uint64_t spared = capped_difference(room, call->polled_ns), taken = 0;
    for (; at < polls; at++) {
        uint64_t own = room_for_polls(cutter, at, graph->begins[at + 1]);
        graph->begins[at] -= capped_difference(taken, spared);
        taken += own;
    }
    graph->begins[polls] -= taken - spared;
}

static void add_thread(struct cutter cutter, const struct trace *trace,
                       const struct trace_thread *thread, uint32_t *slices)
{
    const struct trace_edge *edges = &trace->edges[thread->first_edge];
    cutter.current = edges;
    cutter.end = edges + thread->edge_count;
    cut(&cutter, 0, SLICE_START, WHOLE_PROCESS);
    uint32_t resumed = resume(&cutter, edges->ns);
    for (uint32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        const struct trace_call *call = &trace->calls[i];
        pass_edges(&cutter, call->begin_ns);
        if (call->polled_ns)
            add_polls(&cutter, call, resumed);
        slices[i] = cut(&cutter, call->begin_ns, SLICE_CALL, call->path);
        while (cutter.current + 1 < cutter.end && cutter.current[1].ns < call->end_ns)
            cutter.current++;
        resumed = resume(&cutter, call->end_ns);
    }
    pass_edges(&cutter, UINT64_MAX);
    cut(&cutter, 0, SLICE_MARK, WHOLE_PROCESS);
}

static bool add_process(struct lanes *lanes, struct cutter cutter, const struct trace *trace,
                        uint32_t process, int32_t rank)
{
    struct graph *graph = cutter.graph;
    if (graph->slice_count + 3 * (trace->call_count + trace->thread_count) + trace->edge_count >
        MOST_SLICES)
        return false;
    lanes->slices[process] = allocate(trace->call_count, sizeof **lanes->slices);
    for (size_t i = 0; i < trace->thread_count; i++) {
        /* Nothing ties one that only writes files to the others, so it would undo every gain. */
        if (!trace->threads[i].has_messages)
            continue;
        lanes->ranks += !graph->lane_count || graph->lanes[graph->lane_count - 1].rank != rank;
        graph_add_lane(graph, rank);
        add_thread(cutter, trace, &trace->threads[i], lanes->slices[process]);
    }
    return true;
}

bool lanes_add(struct lanes *lanes, struct graph *graph, const struct messages *messages)
{
    const struct run *run = messages->run;
    *lanes = (struct lanes){.slices = allocate(run->count, sizeof *lanes->slices),
                            .process_count = run->count};
    const struct dictionary *paths = &messages->paths;
    bool *makes_calls = allocate(paths->path_count, sizeof *makes_calls);
    for (uint32_t i = 1; i < paths->path_count; i++)
        makes_calls[paths->paths[i].parent] |= paths->paths[i].library && !path_is_io(paths, i);
    struct cutter cutter = {.graph = graph, .paths = paths->paths, .makes_calls = makes_calls};
    bool fits = paths->path_count <= (size_t)1 << SLICE_PATH_BITS;
    progress_begin("preparing the replay", run->count);
    for (uint32_t i = 0; fits && i < run->count; i++) {
        if (run->recordings[i]->rank == NO_RANK)
            continue;
        struct trace trace = messages_aligned_trace(messages, i);
        fits = add_process(lanes, cutter, &trace, i, run->recordings[i]->rank);
        trace_free(&trace);
        progress_advance(1);
    }
    progress_end();
    free(makes_calls);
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
