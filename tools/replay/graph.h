/* A run as a graph. Each thread that communicates is a lane of slices, and a slice may have to wait
 * for slices of other lanes to begin:
 *
 *     end = max(its own begin, each input's begin + latency) + cost
 *
 * The arrivals at a collective are gathered by a lane of their own, with one slice for each member,
 * so that a member needs one input however many it waits for. */
#ifndef PMTAP_REPLAY_GRAPH_H
#define PMTAP_REPLAY_GRAPH_H

#include "analysis/dictionary.h"

#define NO_SLICE UINT32_MAX

/* No slice begins later. */
#define END_OF_TIME (UINT64_MAX - 1)

/* GCC drops the call of a function that does nothing but prefetch. */
#define PREFETCHER static inline __attribute__((always_inline))

enum slice_kind {
    SLICE_COMPUTE,
    SLICE_CALL,     /* of a library, with no message */
    SLICE_TRANSFER, /* a call that starts or completes a message */
    SLICE_POLLING,  /* on a critical path, the kind of a slice that has SLICE_POLLS */
    SLICE_HIDDEN,   /* not on the timeline */
    SLICE_START,    /* from the start of the run to that of the thread */
    SLICE_MARK      /* takes no time: an arrival at a collective, or the end of a lane */
};

enum {
    SLICE_BEGINS_STEP = 1,
    SLICE_MEETS_ALL = 2, /* it starts a collective of all the ranks */
    SLICE_POLLS = 4      /* the vain polls before the call that follows */
};

enum { SLICE_PATH_BITS = 26 };

/* These take most of a replay's memory. */
struct slice {
    uint64_t cost;
    uint32_t inputs; /* the first one's position + 1, or 0 */
    unsigned path : SLICE_PATH_BITS, kind : 3, flags : 3;
};

struct input {
    uint64_t latency; /* the part of a transfer that goes on while the thread computes */
    uint32_t slice;
    uint32_t next; /* position + 1, or 0 */
};

/* It begins at time 0, and ends where its `last` slice, a mark, begins. */
struct lane {
    uint32_t first, last;
    int32_t rank; /* NO_RANK: of a collective */
};

struct graph {
    struct dictionary dictionary;
    struct lane *lanes; /* those of threads come first, by rank */
    struct slice *slices;
    uint64_t *begins; /* of the slices: as recorded, and then as last replayed */
    struct input *inputs;
    size_t lane_count, thread_count, slice_count, input_count;
};

void graph_free(struct graph *graph);

/* A slice goes to the latest lane. Returns its number. */
void graph_add_lane(struct graph *graph, int32_t rank);
uint32_t graph_add_slice(struct graph *graph, uint64_t begin, enum slice_kind kind, uint32_t path);
void graph_add_input(struct graph *graph, uint32_t slice, uint32_t input);

uint32_t graph_lane_of(const struct graph *graph, uint32_t slice);

/* Whether there is such an input, and it began before the slice had ended. */
static inline bool graph_comes_in_time(const struct graph *graph, uint32_t slice, uint32_t input)
{
    return input != NO_SLICE && graph->begins[input] <= graph->begins[slice + 1];
}

/* The input that arrived last, if the slice had to wait for it; or else the slice itself. */
uint32_t graph_awaited(const struct graph *graph, uint32_t slice);

/* Takes the latencies and the costs from the recorded times: all that is not waiting. No
 * input may be added afterwards. */
void graph_set_costs(struct graph *graph);

/* Works out `begins` from the costs. An input that closes a cycle is dropped for good; returns how
 * many were. */
uint64_t graph_replay(struct graph *graph);

/* The mark of the thread that ends last. There must be a thread. */
uint32_t graph_finish(const struct graph *graph);

#endif
