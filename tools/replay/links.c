/* A receive needs its send, and a collective's kind says what its members need. Whether a call also
 * waits for its receivers is up to the library, and is inferred: those inputs start as guesses. */
#include "replay/links.h"

#include "reader/memory.h"
#include "replay/guesses.h"

#include <stdlib.h>

/* The slices that start and complete a message's end, or NO_SLICE. */
struct ending {
    const struct message_end *end;
    uint32_t start, finish;
};

struct linker {
    struct graph *graph;
    const struct lanes *lanes;
    const struct messages *messages;
    struct guesses guesses;
    uint64_t untied;
};

static bool follows_polls(const struct graph *graph, uint32_t call)
{
    return graph->slices[call - 1].flags & SLICE_POLLS;
}

/* Where a call's end waits for `input`: in the polls before the call, if it can have. */
static uint32_t waiting_slice(struct graph *graph, struct ending own, uint32_t input)
{
    uint64_t *begin = &graph->begins[own.finish];
    if (!follows_polls(graph, own.finish))
        return own.finish;
    if (own.start == own.finish &&
        (own.end->kind != PMTAP_MESSAGE_RECEIVE || graph->begins[input] > *begin))
        return own.finish;
    *begin = larger(*begin, graph->begins[input]); /* the last poll was partly in vain too */
    if (graph->begins[input] > begin[-1])
        graph->slices[own.finish - 1].kind = SLICE_TRANSFER;
    return own.finish - 1;
}

static bool require(struct graph *graph, struct ending own, uint32_t input)
{
    if (!graph_comes_in_time(graph, own.finish, input))
        return false;
    graph_add_input(graph, waiting_slice(graph, own, input), input);
    return true;
}

static struct ending find_ending(const struct linker *linker, const struct message_end *end)
{
    struct graph *graph = linker->graph;
    struct ending own = {end, lanes_slice(linker->lanes, end->process, end->start_call),
                         lanes_slice(linker->lanes, end->process, end->call)};
    /* Such a call, as at a job's start or end, spends its time on other things than the network. */
    bool only_meets = end->kind == PMTAP_MESSAGE_AMONG_SOME && !end->bytes;
    if (own.start != NO_SLICE && !only_meets)
        graph->slices[own.start].kind = SLICE_TRANSFER;
    if (own.finish != NO_SLICE && !only_meets)
        graph->slices[own.finish].kind = SLICE_TRANSFER;
    if (own.start != NO_SLICE && own.finish != NO_SLICE &&
        graph->thread_count > linker->lanes->ranks &&
        graph_lane_of(graph, own.start) != graph_lane_of(graph, own.finish))
        require(graph, own, own.start);
    return own;
}

static struct likeness likeness_of(const struct graph *graph, struct ending own,
                                   enum guess_kind kind, bool is_remote)
{
    uint32_t path = graph->slices[own.start == NO_SLICE ? own.finish : own.start].path;
    return (struct likeness){kind, graph->dictionary.paths[path].name, is_remote, own.end->bytes};
}

static void guess(struct linker *linker, struct ending own, uint32_t input, struct likeness like)
{
    if (graph_comes_in_time(linker->graph, own.finish, input))
        guesses_add(&linker->guesses, like, waiting_slice(linker->graph, own, input), input,
                    own.start == own.finish ? NO_SLICE : own.start);
    else
        guesses_refute(&linker->guesses, like);
}

/* There is something to learn only if the partner came to complete it later, and did not poll. */
static void guess_progress(struct linker *linker, struct ending own, struct ending partner,
                           bool is_remote)
{
    const struct graph *graph = linker->graph;
    uint64_t ready = graph->begins[own.finish - follows_polls(graph, own.finish)];
    if (partner.finish != NO_SLICE && partner.finish != partner.start &&
        !follows_polls(graph, partner.finish) && graph->begins[partner.finish] > ready)
        guess(linker, own, partner.finish, likeness_of(graph, own, GUESS_PROGRESS, is_remote));
}

static void link_message(struct linker *linker, struct ending send, struct ending receive)
{
    const uint32_t *hosts = linker->messages->clocks.domain_of;
    bool is_remote = hosts[send.end->process] != hosts[receive.end->process];
    if (receive.finish != NO_SLICE) {
        linker->untied += !require(linker->graph, receive, send.start);
        guess_progress(linker, receive, send, is_remote);
    }
    if (send.finish != NO_SLICE && receive.start != NO_SLICE &&
        !(send.end->flags & PMTAP_MESSAGE_IS_EAGER)) {
        guess(linker, send, receive.start,
              likeness_of(linker->graph, send, GUESS_RENDEZVOUS, is_remote));
        guess_progress(linker, send, receive, is_remote);
    }
}

/* A lane whose k-th slice begins when the first k members have started. Returns its first. */
static uint32_t gather(struct graph *graph, const struct ending *members, size_t count)
{
    graph_add_lane(graph, NO_RANK);
    uint32_t first = graph_add_slice(graph, 0, SLICE_MARK, WHOLE_PROCESS);
    for (uint32_t i = 0; i < count; i++) {
        if (members[i].start != NO_SLICE)
            graph_add_input(graph, first + i, members[i].start);
        graph_add_slice(graph, graph->begins[graph_awaited(graph, first + i)], SLICE_MARK,
                        WHOLE_PROCESS);
    }
    return first;
}

static int by_arrival(const void *first, const void *second, void *graph)
{
    uint32_t a = ((const struct ending *)first)->start, b = ((const struct ending *)second)->start;
    const uint64_t *begins = ((const struct graph *)graph)->begins;
    if (a == NO_SLICE || b == NO_SLICE || begins[a] == begins[b])
        return ORDER(a, b);
    return ORDER(begins[a], begins[b]);
}

/* The last of the slices `low` to `high` of a gathering that began before the call ended. */
static uint32_t last_in_time(const struct graph *graph, uint32_t call, uint32_t low, uint32_t high)
{
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (graph_comes_in_time(graph, call, middle))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool is_root(const struct linker *linker, const struct message_end *end)
{
    return linker->messages->run->recordings[end->process]->rank == (int64_t)end->peer;
}

static void link_by_place(struct linker *linker, const struct ending *members, uint32_t count)
{
    struct graph *graph = linker->graph;
    uint32_t root = NO_SLICE, earlier = NO_SLICE;
    if (members->end->kind == PMTAP_MESSAGE_FROM_EARLIER)
        earlier = gather(graph, members, count);
    for (uint32_t i = 0; i < count; i++)
        if (members[i].end->kind == PMTAP_MESSAGE_FROM_ROOT && is_root(linker, members[i].end))
            root = members[i].start;
    for (uint32_t i = 0; i < count; i++)
        if (members[i].finish != NO_SLICE)
            require(graph, members[i], earlier == NO_SLICE ? root : earlier + i);
}

/* No member waits for one that came after it had left. */
static void link_by_arrival(struct linker *linker, struct ending *members, uint32_t count)
{
    struct graph *graph = linker->graph;
    qsort_r(members, count, sizeof *members, by_arrival, graph);
    uint32_t first = gather(graph, members, count);
    for (const struct ending *own = members; own < members + count; own++) {
        if (own->finish == NO_SLICE)
            continue;
        uint32_t present = last_in_time(graph, own->finish, first, first + count);
        uint8_t kind = own->end->kind;
        if (kind == PMTAP_MESSAGE_ALL_TO_ALL || kind == PMTAP_MESSAGE_AMONG_SOME ||
            (kind == PMTAP_MESSAGE_TO_ROOT && is_root(linker, own->end))) {
            require(graph, *own, present);
            continue;
        }
        struct likeness like = likeness_of(graph, *own, GUESS_RENDEZVOUS, false);
        if (present < first + count)
            guesses_refute(&linker->guesses, like);
        guess(linker, *own, present, like);
    }
}

static void link_collective(struct linker *linker, struct match match)
{
    struct ending *members = allocate(match.count, sizeof *members);
    uint32_t count = (uint32_t)match.count, started = 0;
    for (uint32_t i = 0; i < count; i++) {
        members[i] = find_ending(linker, &match.ends[i]);
        started += members[i].start != NO_SLICE;
    }
    for (uint32_t i = 0; i < count && started == linker->lanes->ranks; i++)
        if (members[i].start != NO_SLICE)
            linker->graph->slices[members[i].start].flags |= SLICE_MEETS_ALL;
    link_by_place(linker, members, count);
    link_by_arrival(linker, members, count);
    free(members);
}

static void link_match(void *self, struct match match)
{
    struct linker *linker = self;
    if (match.ends->kind == PMTAP_MESSAGE_SEND)
        link_message(linker, find_ending(linker, &match.ends[0]),
                     find_ending(linker, &match.ends[1]));
    else
        link_collective(linker, match);
}

uint64_t links_add(struct graph *graph, const struct lanes *lanes, const struct messages *messages)
{
    struct linker linker = {.graph = graph, .lanes = lanes, .messages = messages};
    messages_visit(messages, link_match, &linker);
    guesses_settle(&linker.guesses, graph);
    return linker.untied;
}
