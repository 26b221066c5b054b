#include "replay/graph.h"

#include "reader/memory.h"

#include <stdlib.h>

#define NOT_YET UINT64_MAX

/* A large graph is in no cache, and too many lanes take turns for the CPU to read ahead in each. */
enum { SLICES_AHEAD = 48, INPUTS_AHEAD = 12 };

void graph_free(struct graph *graph)
{
    dictionary_free(&graph->dictionary);
    free(graph->lanes);
    free(graph->slices);
    free(graph->begins);
    free(graph->inputs);
}

void graph_add_lane(struct graph *graph, int32_t rank)
{
    uint32_t first = (uint32_t)graph->slice_count;
    *APPEND(graph->lanes, graph->lane_count) = (struct lane){first, first, rank};
    graph->thread_count += rank != NO_RANK;
}

uint32_t graph_add_slice(struct graph *graph, uint64_t begin, enum slice_kind kind, uint32_t path)
{
    uint32_t number = (uint32_t)graph->slice_count;
    graph->begins = array_extend(graph->begins, number, sizeof *graph->begins);
    graph->begins[number] = begin;
    *APPEND(graph->slices, graph->slice_count) = (struct slice){.path = path, .kind = kind};
    graph->lanes[graph->lane_count - 1].last = number;
    return number;
}

void graph_add_input(struct graph *graph, uint32_t slice, uint32_t input)
{
    *APPEND(graph->inputs, graph->input_count) =
        (struct input){.slice = input, .next = graph->slices[slice].inputs};
    graph->slices[slice].inputs = (uint32_t)graph->input_count;
}

uint32_t graph_lane_of(const struct graph *graph, uint32_t slice)
{
    uint32_t low = 0, high = (uint32_t)graph->thread_count - 1;
    if (slice > graph->lanes[high].last)
        high = (uint32_t)graph->lane_count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->lanes[middle].last < slice)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct arrival {
    uint64_t ns;
    uint32_t from;
};

/* Sorted inputs are read in order, so this asks for what one a little further on will need. */
PREFETCHER void prefetch_past_input(const struct graph *graph, uint32_t position)
{
    if ((size_t)position + 2 * (size_t)INPUTS_AHEAD < graph->input_count) {
        const struct input *ahead = &graph->inputs[position + INPUTS_AHEAD];
        __builtin_prefetch(&graph->begins[ahead->slice]);
        __builtin_prefetch(ahead + INPUTS_AHEAD);
    }
}

/* The last of a slice's inputs to arrive, unless `latest` is later. */
static struct arrival last_arrival(const struct graph *graph, uint32_t slice, struct arrival latest)
{
    for (uint32_t at = graph->slices[slice].inputs; at; at = graph->inputs[at - 1].next) {
        const struct input *input = &graph->inputs[at - 1];
        prefetch_past_input(graph, at);
        uint64_t ns = capped_sum(graph->begins[input->slice], input->latency);
        if (ns > latest.ns)
            latest = (struct arrival){ns, input->slice};
    }
    return latest;
}

static struct arrival readiness(const struct graph *graph, uint32_t slice)
{
    return last_arrival(graph, slice, (struct arrival){graph->begins[slice], slice});
}

uint32_t graph_awaited(const struct graph *graph, uint32_t slice)
{
    return readiness(graph, slice).from;
}

/* Of the calls at one path that have inputs. */
struct least {
    uint64_t transit, length; /* from the last input to the end; and a whole call */
    bool has_waited;
};

static void lower_least(const struct graph *graph, uint32_t slice, struct least *least)
{
    uint64_t came = last_arrival(graph, slice, (struct arrival){0}).ns;
    uint64_t begin = graph->begins[slice], end = graph->begins[slice + 1];
    uint64_t transit = capped_difference(end, came), length = end - begin;
    least->transit = transit < least->transit ? transit : least->transit;
    least->length = length < least->length ? length : least->length;
    least->has_waited |= came >= begin;
}

/* They were added in no order, and from now on are read in that of their slices. */
static void sort_inputs(struct graph *graph)
{
    struct input *sorted = allocate(graph->input_count, sizeof *sorted);
    uint32_t count = 0;
    for (struct slice *slice = graph->slices; slice < graph->slices + graph->slice_count; slice++) {
        if (slice + SLICES_AHEAD < graph->slices + graph->slice_count && slice[SLICES_AHEAD].inputs)
            __builtin_prefetch(&graph->inputs[slice[SLICES_AHEAD].inputs - 1]);
        for (uint32_t *link = &slice->inputs; *link; link = &sorted[count - 1].next) {
            sorted[count++] = graph->inputs[*link - 1];
            *link = count;
        }
    }
    free(graph->inputs);
    graph->inputs = sorted;
}

/* If calls are cheaper when their inputs came early, the difference is what compute can hide. */
void graph_set_costs(struct graph *graph)
{
    sort_inputs(graph);
    uint32_t end = graph->lanes[graph->thread_count - 1].last;
    struct least *by_path = allocate(graph->dictionary.path_count, sizeof *by_path);
    for (size_t i = 0; i < graph->dictionary.path_count; i++)
        by_path[i] = (struct least){.transit = UINT64_MAX, .length = UINT64_MAX};
    for (uint32_t i = 0; i < end; i++)
        if (graph->slices[i].inputs)
            lower_least(graph, i, &by_path[graph->slices[i].path]);
    for (uint32_t i = 0; i < end; i++) {
        struct slice *slice = &graph->slices[i];
        const struct least *least = &by_path[slice->path];
        for (uint32_t at = slice->inputs; at && least->has_waited; at = graph->inputs[at - 1].next)
            graph->inputs[at - 1].latency = capped_difference(least->transit, least->length);
        if (slice->kind != SLICE_MARK)
            slice->cost = capped_difference(graph->begins[i + 1], readiness(graph, i).ns);
    }
    free(by_path);
}

struct progress {
    uint32_t slice;  /* the last whose begin is known */
    uint32_t input;  /* the next of its inputs to look at */
    uint32_t target; /* the slice that it must reach */
    bool is_running; /* it is on the stack */
};

struct replayer {
    struct graph *graph;
    struct progress *lanes;
    uint32_t *stack; /* each lane waits for the one above it */
    size_t depth;
    uint64_t cycles;
};

static void call_for(struct replayer *replayer, uint32_t lane, uint32_t slice)
{
    replayer->lanes[lane].target = slice;
    replayer->lanes[lane].is_running = true;
    replayer->stack[replayer->depth++] = lane;
}

/* Returns false if another lane must go first, which is then on the stack. */
static bool has_inputs(struct replayer *replayer, struct progress *own)
{
    struct graph *graph = replayer->graph;
    for (; own->input; own->input = graph->inputs[own->input - 1].next) {
        struct input *input = &graph->inputs[own->input - 1];
        if (graph->begins[input->slice] != NOT_YET)
            continue;
        uint32_t other = graph_lane_of(graph, input->slice);
        if (!replayer->lanes[other].is_running) {
            call_for(replayer, other, input->slice);
            return false;
        }
        *input = (struct input){.slice = own->slice, .next = input->next};
        replayer->cycles++;
    }
    return true;
}

static void advance_top(struct replayer *replayer)
{
    struct graph *graph = replayer->graph;
    struct progress *own = &replayer->lanes[replayer->stack[replayer->depth - 1]];
    while (own->slice < own->target) {
        if (!has_inputs(replayer, own))
            return;
        if (own->slice + SLICES_AHEAD < graph->slice_count) {
            __builtin_prefetch(&graph->slices[own->slice + SLICES_AHEAD]);
            __builtin_prefetch(&graph->begins[own->slice + SLICES_AHEAD], 1);
        }
        uint64_t end = capped_sum(readiness(graph, own->slice).ns, graph->slices[own->slice].cost);
        graph->begins[own->slice + 1] = end < END_OF_TIME ? end : END_OF_TIME;
        own->input = graph->slices[++own->slice].inputs;
    }
    own->is_running = false;
    replayer->depth--;
}

uint64_t graph_replay(struct graph *graph)
{
    struct replayer replayer = {
        .graph = graph,
        .lanes = allocate(graph->lane_count, sizeof *replayer.lanes),
        .stack = allocate(graph->lane_count, sizeof *replayer.stack),
    };
    for (size_t i = 0; i < graph->slice_count; i++)
        graph->begins[i] = NOT_YET;
    for (size_t i = 0; i < graph->lane_count; i++) {
        uint32_t first = graph->lanes[i].first;
        replayer.lanes[i] = (struct progress){.slice = first, .input = graph->slices[first].inputs};
        graph->begins[first] = 0;
    }
    for (uint32_t i = 0; i < graph->thread_count; i++)
        for (call_for(&replayer, i, graph->lanes[i].last); replayer.depth;)
            advance_top(&replayer);
    free(replayer.lanes);
    free(replayer.stack);
    return replayer.cycles;
}

uint32_t graph_finish(const struct graph *graph)
{
    uint32_t latest = graph->lanes->last;
    for (size_t i = 1; i < graph->thread_count; i++)
        if (graph->begins[graph->lanes[i].last] > graph->begins[latest])
            latest = graph->lanes[i].last;
    return latest;
}
