#include "replay/guesses.h"

#include "reader/memory.h"

#include <stdlib.h>

/* With no evidence, a message this large is taken to wait for its receiver, as is usual in MPI. */
#define USUAL_RENDEZVOUS_BYTES 65536

/* A partner that comes during a shorter delay may well do so by chance. */
#define SHORTEST_EVIDENT_WAIT_NS 10000

struct protocol {
    enum guess_kind kind;
    uint64_t eager_below;     /* a smaller message ended before its input came */
    uint64_t rendezvous_from; /* a message of this size waited */
    int64_t votes;            /* calls that waited, less those that ended before */
};

struct guess {
    uint64_t bytes;
    uint32_t slice, input, start;
    unsigned protocol : 31, is_evident : 1;
};

/* Progress is settled by vote, so there each power of two in size stands alone. */
static uint32_t protocol_of(struct guesses *guesses, struct likeness like)
{
    uint32_t size =
        like.kind == GUESS_PROGRESS ? 64 - (uint32_t)__builtin_clzll(like.bytes | 1) : 0;
    uint64_t key = map_pair(like.name, 2 * size + like.is_remote);
    if (!map_get(&guesses->protocols_by_likeness, key)) {
        *APPEND(guesses->protocols, guesses->protocol_count) =
            (struct protocol){.kind = like.kind, .rendezvous_from = USUAL_RENDEZVOUS_BYTES};
        map_set(&guesses->protocols_by_likeness, key, (uint32_t)guesses->protocol_count);
    }
    return map_get(&guesses->protocols_by_likeness, key) - 1;
}

void guesses_add(struct guesses *guesses, struct likeness like, uint32_t slice, uint32_t input,
                 uint32_t start)
{
    struct guess guess = {.bytes = like.bytes, .slice = slice, .input = input, .start = start};
    guess.protocol = protocol_of(guesses, like) & INT32_MAX;
    *APPEND(guesses->items, guesses->count) = guess;
}

void guesses_refute(struct guesses *guesses, struct likeness like)
{
    uint32_t position = protocol_of(guesses, like);
    struct protocol *protocol = &guesses->protocols[position];
    protocol->eager_below = larger(protocol->eager_below, capped_sum(like.bytes, 1));
    protocol->votes--;
}

/* Whether the slice spent most of its unexplained time before `input`, and so ended soon after. */
static bool is_evident(const struct graph *graph, uint32_t slice, uint32_t input)
{
    uint64_t came = graph->begins[input];
    uint64_t wait = capped_difference(came, graph->begins[graph_awaited(graph, slice)]);
    return wait >= SHORTEST_EVIDENT_WAIT_NS && wait > graph->begins[slice + 1] - came;
}

static bool holds(const struct guess *guess, const struct protocol *protocol)
{
    if (protocol->kind == GUESS_PROGRESS)
        return guess->is_evident && protocol->votes > 0;
    return guess->is_evident ||
           guess->bytes >= larger(protocol->eager_below, protocol->rendezvous_from);
}

/* Guesses lie all over a graph that is in no cache, and each takes three loads in a chain. */
PREFETCHER void prefetch_past(const struct guesses *guesses, const struct graph *graph,
                              size_t position)
{
    const size_t stage = 6;
    if (position + 3 * stage >= guesses->count)
        return;
    const struct guess *far = &guesses->items[position + 3 * stage];
    __builtin_prefetch(&graph->slices[far->slice]);
    __builtin_prefetch(&graph->begins[far->slice]);
    __builtin_prefetch(&graph->begins[far->input]);
    uint32_t at = graph->slices[guesses->items[position + 2 * stage].slice].inputs;
    if (at)
        __builtin_prefetch(&graph->inputs[at - 1]);
    at = graph->slices[guesses->items[position + stage].slice].inputs;
    if (at)
        __builtin_prefetch(&graph->begins[graph->inputs[at - 1].slice]);
}

void guesses_settle(struct guesses *guesses, struct graph *graph)
{
    for (size_t i = 0; i < guesses->count; i++) {
        struct guess *guess = &guesses->items[i];
        struct protocol *protocol = &guesses->protocols[guess->protocol];
        prefetch_past(guesses, graph, i);
        guess->is_evident = is_evident(graph, guess->slice, guess->input);
        protocol->votes += guess->is_evident;
        if (guess->is_evident && guess->bytes >= protocol->eager_below &&
            guess->bytes < protocol->rendezvous_from)
            protocol->rendezvous_from = guess->bytes;
    }
    for (size_t i = 0; i < guesses->count; i++) {
        const struct guess *guess = &guesses->items[i];
        if (!holds(guess, &guesses->protocols[guess->protocol]))
            continue;
        graph_add_input(graph, guess->slice, guess->input);
        if (graph_comes_in_time(graph, guess->slice, guess->start))
            graph_add_input(graph, guess->slice, guess->start);
    }
    free(guesses->items);
    free(guesses->protocols);
    map_free(&guesses->protocols_by_likeness);
}
