#include "analysis/messages/message_trace.h"

#include "analysis/messages/message_halves.h"
#include "analysis/regions/call_tree.h"
#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

struct thread_reader {
    struct trace own; /* without threads */
    uint32_t slot, tid;
    uint32_t number; /* among the threads that have calls; valid with `is_listed` */
    bool is_listed;
    uint32_t message_depth; /* of the messages that wait for their call to end, or 0 */
    uint32_t quiet_calls;   /* the latest, which had no message */
    uint64_t polled_ns;
    uint32_t paths[PMTAP_DEPTH_LIMIT + 1], edges_before[PMTAP_DEPTH_LIMIT + 1]; /* by depth */
    bool is_call[PMTAP_DEPTH_LIMIT + 1];
};

struct trace_reader {
    struct trace_reading *reading;
    const struct profile *profile;
    struct call_tree tree;
    bool has_rank;
    uint64_t start_ns;
};

static uint64_t bounded(uint64_t ns)
{
    return ns < LATEST_NS ? ns : LATEST_NS;
}

/* Clock pairs in a damaged file could turn time back. */
static uint64_t time_on(const struct trace *own, uint64_t ns)
{
    ns = larger(bounded(ns), own->edges[own->edge_count - 1].ns);
    return own->call_count ? larger(ns, own->calls[own->call_count - 1].end_ns) : ns;
}

static void add_edge(struct trace *own, uint64_t ns, uint32_t path, uint32_t flags)
{
    struct trace_edge edge = {time_on(own, ns), path, flags};
    *APPEND(own->edges, own->edge_count) = edge;
}

static void begin_thread(void *self, struct timeline_thread *thread)
{
    const struct trace_reader *reader = self;
    struct thread_reader *state = thread->data = allocate(1, sizeof *state);
    state->slot = thread->slot;
    state->tid = thread->tid;
    APPEND(state->own.edges, state->own.edge_count)->ns = reader->start_ns;
}

static void list_thread(struct trace *trace, struct thread_reader *state)
{
    if (state->is_listed)
        return;
    state->is_listed = true;
    state->number = (uint32_t)trace->thread_count;
    *APPEND(trace->threads, trace->thread_count) =
        (struct trace_thread){.slot = state->slot, .tid = state->tid};
}

/* Takes over `more`. */
static void *concatenate(void *items, size_t count, void *more, size_t more_count, size_t size)
{
    if (!items)
        return more;
    items = reallocate(items, count + more_count, size);
    memcpy((char *)items + count * size, more, more_count * size);
    free(more);
    return items;
}

static void end_thread(void *self, struct timeline_thread *thread)
{
    struct trace *trace = &((struct trace_reader *)self)->reading->trace;
    struct thread_reader *state = thread->data;
    struct trace *own = &state->own;
    if (own->call_count) {
        add_edge(own, 0, WHOLE_PROCESS, 0);
        struct trace_thread *listed = &trace->threads[state->number];
        listed->first_call = (uint32_t)trace->call_count;
        listed->call_count = (uint32_t)own->call_count;
        listed->first_edge = (uint32_t)trace->edge_count;
        listed->edge_count = (uint32_t)own->edge_count;
        trace->calls = concatenate(trace->calls, trace->call_count, own->calls, own->call_count,
                                   sizeof *own->calls);
        trace->edges = concatenate(trace->edges, trace->edge_count, own->edges, own->edge_count,
                                   sizeof *own->edges);
        trace->call_count += own->call_count;
        trace->edge_count += own->edge_count;
    } else {
        trace_free(own);
    }
    free(state);
}

static void begin_region(void *self, struct timeline_thread *thread)
{
    const struct trace_reader *reader = self;
    struct thread_reader *state = thread->data;
    uint32_t depth = thread->depth;
    const struct timeline_region *region = &thread->stack[depth - 1];
    uint32_t position = position_of(reader->profile, region->node);
    state->paths[depth] = position ? path_at(&reader->tree, position) : state->paths[depth - 1];
    const struct node *node = position ? &reader->tree.nodes[position - 1] : NULL;
    state->is_call[depth] = node && node->is_library_call && !node->is_io_call;
    /* The edge of a call is taken back, so another has to end the hidden time. */
    if (state->is_call[depth] && state->own.edges[state->own.edge_count - 1].flags & EDGE_HIDDEN)
        add_edge(&state->own, region->begin_ns, state->paths[depth - 1], 0);
    state->edges_before[depth] = (uint32_t)state->own.edge_count;
    add_edge(&state->own, region->begin_ns, state->paths[depth], 0);
}

/* Regions inside a call are part of it. Of a call with others inside, only what follows them is. */
static void add_call(struct thread_reader *state, uint32_t depth, uint64_t end_ns)
{
    struct trace *own = &state->own;
    uint64_t free_since = own->call_count ? own->calls[own->call_count - 1].end_ns : own->edges->ns;
    struct trace_call call = {.end_ns = time_on(own, end_ns), .path = state->paths[depth]};
    call.begin_ns = larger(own->edges[state->edges_before[depth]].ns, free_since);
    uint64_t gap = call.begin_ns - free_since;
    call.polled_ns = state->polled_ns < gap ? state->polled_ns : gap;
    own->edge_count = state->edges_before[depth];
    *APPEND(own->calls, own->call_count) = call;
    state->quiet_calls = state->message_depth ? 0 : state->quiet_calls + 1;
    state->message_depth = 0;
    state->polled_ns = 0;
}

static void end_region(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    struct trace_reading *reading = ((struct trace_reader *)self)->reading;
    struct thread_reader *state = thread->data;
    uint32_t depth = thread->depth;
    uint32_t flags = thread->stack[depth - 1].flags;
    if (flags & (TIMELINE_CLIPPED_BEGIN | TIMELINE_CLIPPED_END))
        reading->flaws |= TRACE_HAS_WINDOWS;
    bool is_call = state->is_call[depth] || depth == state->message_depth;
    if (is_call) {
        list_thread(&reading->trace, state);
        add_call(state, depth, end_ns);
    }
    if (flags & TIMELINE_CLIPPED_END)
        add_edge(&state->own, end_ns, state->paths[depth - 1], EDGE_HIDDEN);
    else if (!is_call)
        add_edge(&state->own, end_ns, state->paths[depth - 1], 0);
}

static bool is_well_formed(const struct timeline_message *message)
{
    if (message->kind == PMTAP_MESSAGE_SEND || message->kind == PMTAP_MESSAGE_RECEIVE)
        return message->peer <= INT32_MAX;
    return message->kind && message->kind <= PMTAP_MESSAGE_AMONG_SOME &&
           message->members <= INT32_MAX && message->tag < message->members;
}

/* Probes are calls, but their time is also in the polling of the receive that follows. They become
 * part of that, if it reaches clearly further back than their end. */
static void absorb_probes(struct thread_reader *state, uint64_t begin_ns, uint64_t polled_ns)
{
    struct trace *own = &state->own;
    for (; state->quiet_calls; state->quiet_calls--, own->call_count--) {
        const struct trace_call *probe = &own->calls[own->call_count - 1];
        uint64_t gap = capped_difference(bounded(begin_ns), probe->end_ns);
        if (polled_ns <= gap + gap / 1024 + (probe->end_ns - probe->begin_ns) / 2)
            return;
    }
}

static void add_message(struct trace_reader *reader, struct timeline_thread *thread,
                        const struct timeline_event *event)
{
    struct trace_reading *reading = reader->reading;
    struct thread_reader *state = thread->data;
    const struct timeline_message *message = event->message;
    bool is_pending = message->flags & PMTAP_MESSAGE_IS_PENDING;
    if (!thread->depth || !reader->has_rank || !is_well_formed(message)) {
        reading->malformed += !message->was_started || message->kind == PMTAP_MESSAGE_RECEIVE;
        reading->flaws |= TRACE_HAS_MALFORMED;
        return;
    }
    /* A call that a window cut into began earlier than it seems to. */
    bool is_clipped = thread->stack[thread->depth - 1].flags & TIMELINE_CLIPPED_BEGIN;
    if ((is_clipped && !message->was_started) ||
        (is_pending && message->kind == PMTAP_MESSAGE_RECEIVE))
        return;
    list_thread(&reading->trace, state);
    if (!state->message_depth)
        absorb_probes(state, thread->stack[thread->depth - 1].begin_ns, message->polled_ns);
    state->message_depth = thread->depth;
    state->polled_ns = larger(state->polled_ns, message->polled_ns);
    unsigned kept = PMTAP_MESSAGE_IS_WILDCARD | PMTAP_MESSAGE_IS_EAGER | PMTAP_MESSAGE_IS_UNORDERED;
    unsigned half = is_pending ? PMTAP_MESSAGE_IS_PENDING : message->was_started ? WAS_STARTED : 0;
    *APPEND(reading->ends, reading->end_count) = (struct message_end){
        .channel = message->channel,
        .tag = message->tag,
        .sequence = message->sequence,
        .bytes = message->bytes,
        .start_ns = bounded(event->begin_ns),
        .process = state->number,
        .call = (uint32_t)state->own.call_count,
        .peer = message->peer <= INT32_MAX ? (uint32_t)message->peer : UINT32_MAX,
        .members = (uint32_t)message->members,
        .kind = (uint8_t)message->kind,
        .flags = (uint8_t)((message->flags & kept) | half),
    };
}

static void see_event(void *self, struct timeline_thread *thread,
                      const struct timeline_event *event)
{
    struct trace_reader *reader = self;
    struct thread_reader *state = thread->data;
    struct trace *own = &state->own;
    uint32_t path = state->paths[thread->depth];
    if (event->kind == TIMELINE_MESSAGE) {
        add_message(reader, thread, event);
    } else if (event->kind == TIMELINE_LOSS || event->kind == TIMELINE_GAP) {
        reader->reading->flaws |= TRACE_HAS_LOSSES;
        add_edge(own, event->begin_ns, path, EDGE_HIDDEN);
        add_edge(own, event->end_ns, path, 0);
    } else if (event->kind == TIMELINE_PHASE) {
        bool is_hidden = event->state != PMTAP_PHASE_ACTIVE;
        reader->reading->flaws |= is_hidden ? TRACE_HAS_WINDOWS : 0;
        add_edge(own, event->end_ns, path, is_hidden ? EDGE_HIDDEN : 0);
    } else if (event->kind == TIMELINE_STEP) {
        uint32_t hidden = own->edges[own->edge_count - 1].flags & EDGE_HIDDEN;
        add_edge(own, event->end_ns, path, EDGE_STEP | hidden);
    }
}

static bool has_losses(const struct profile *profile)
{
    static const uint32_t kinds[] = {
        PMTAP_LOSS_BUFFER_REGIONS, PMTAP_LOSS_BUFFER_RECORDS, PMTAP_LOSS_OUTPUT_REGIONS,
        PMTAP_LOSS_OUTPUT_RECORDS, PMTAP_LOSS_THREAD_CALLS,   PMTAP_LOSS_REENTERED,
    };
    bool has = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        has |= profile->losses[kinds[i]] != 0;
    return has;
}

static void read_timeline(struct trace_reader *reader, const struct recording *recording)
{
    const struct timeline_visitor visitor = {
        .self = reader,
        .thread_begin = begin_thread,
        .thread_end = end_thread,
        .begin = begin_region,
        .end = end_region,
        .event = see_event,
    };
    struct timeline_input input = recording_open_timeline(recording, reader->profile);
    struct timeline_outcome outcome = timeline_decode(&input, &visitor);
    recording_close_timeline(&input);
    if (outcome.damage || has_losses(reader->profile))
        reader->reading->flaws |= TRACE_HAS_LOSSES;
    if (outcome.is_cut || recording->ended != ENDED_CLEAN)
        reader->reading->flaws |= TRACE_IS_CUT;
}

static bool is_of_messages(const struct profile *profile, const struct profile_tally *tally)
{
    return (tally->kind == PMTAP_NODE_BYTES_OUT || tally->kind == PMTAP_NODE_BYTES_IN) &&
           !text_is(profile_string(profile, tally->name), IO_LIBRARY);
}

static void read_calls(struct trace_reading *reading, const struct recording *recording,
                       const struct profile *profile, struct dictionary *paths)
{
    struct trace_reader reader = {
        .reading = reading,
        .profile = profile,
        .has_rank = recording->rank != NO_RANK,
        .start_ns = bounded(profile->process.start.ns),
    };
    call_tree_init(&reader.tree, paths, profile);
    read_timeline(&reader, recording);
    call_tree_free(&reader.tree);
}

struct trace_reading trace_read(const struct recording *recording, uint32_t process,
                                struct dictionary *paths)
{
    struct trace_reading reading = {0};
    struct profile profile;
    if (!recording_peek(recording, &profile))
        return reading;
    for (size_t i = 0; i < profile.tally_count; i++)
        reading.has_calls |= is_of_messages(&profile, &profile.tallies[i]);
    if (reading.has_calls && profile.process.has_timeline) {
        read_calls(&reading, recording, &profile, paths);
        join_halves(&reading, process);
    } else if (reading.has_calls) {
        reading.flaws = TRACE_ABSENT;
    } else if (recording->ended != ENDED_CLEAN) {
        reading.flaws = TRACE_IS_CUT;
    }
    profile_free(&profile);
    return reading;
}

void trace_free(struct trace *trace)
{
    free(trace->threads);
    free(trace->calls);
    free(trace->edges);
    *trace = (struct trace){0};
}

const struct trace_thread *thread_of_call(const struct trace *trace, uint32_t call)
{
    for (size_t i = 0; i < trace->thread_count; i++)
        if (call - trace->threads[i].first_call < trace->threads[i].call_count)
            return &trace->threads[i];
    return NULL;
}
