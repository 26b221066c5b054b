#include "export/trace_messages.h"

#include "analysis/messages/communication.h"
#include "export/trace_threads.h"
#include "reader/memory.h"

#include <stdlib.h>

#define MOST_ARROWS 1000000u
#define MESSAGE_FLOWS (UINT64_C(1) << 63) /* apart from those of launches */

struct arrow_end {
    uint64_t time, tag, bytes;
    uint64_t flow; /* 0: the other end is not in the trace */
    uint32_t call, peer;
    bool is_receive;
};

static uint64_t aligned_time(const struct alignment *alignment, uint32_t process, uint64_t ns)
{
    const struct traffic_run *run = (const struct traffic_run *)alignment;
    return capped_sum(run->start, clocks_time(&run->messages.clocks, process, ns));
}

static void align_run(struct traffic *traffic, struct traffic_run *run, struct placement *places)
{
    const struct recording *first = traffic->catalog->recordings;
    run->alignment.time = aligned_time;
    run->start = AXIS_END;
    for (size_t i = 0; i < run->run.count; i++) {
        uint64_t start = places[run->run.recordings[i] - first].start;
        run->start = start < run->start ? start : run->start;
    }
    for (uint32_t i = 0; i < run->run.count; i++) {
        ptrdiff_t index = run->run.recordings[i] - first;
        traffic->processes[index] = (struct traffic_process){.run = run, .position = i};
        places[index].alignment = &run->alignment;
        places[index].process = i;
        places[index].start = axis_time(places[index], places[index].start_ns);
    }
}

/* Choosing ranks later reorders the catalog's list. */
static struct run copy_of(const struct run *run)
{
    struct run copy = *run;
    copy.recordings = allocate(run->count, sizeof(struct recording *));
    for (size_t i = 0; i < run->count; i++)
        copy.recordings[i] = run->recordings[i];
    return copy;
}

void traffic_open(struct traffic *traffic, struct catalog *catalog, struct placement *places)
{
    *traffic = (struct traffic){
        .runs = allocate(catalog->run_count, sizeof *traffic->runs),
        .run_count = catalog->run_count,
        .processes = allocate(catalog->count, sizeof *traffic->processes),
        .catalog = catalog,
    };
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct traffic_run *run = &traffic->runs[i];
        run->run = copy_of(&catalog->runs[i]);
        messages_match(&run->messages, &run->run);
        warn_of_messages(&run->messages, &catalog->warnings);
        if (run->messages.has_calls)
            align_run(traffic, run, places);
    }
}

void traffic_free(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->run_count; i++) {
        messages_free(&traffic->runs[i].messages);
        free(traffic->runs[i].run.recordings);
    }
    for (size_t i = 0; traffic->catalog && i < traffic->catalog->count; i++)
        free(traffic->processes[i].ends);
    free(traffic->runs);
    free(traffic->processes);
}

struct offer {
    struct traffic *traffic;
    const struct traffic_run *run;
    struct budget *budget;
    uint64_t stride, candidates;
};

/* Null unless the trace has that end. */
static struct traffic_process *showing(const struct offer *offer, uint32_t position,
                                       const struct arrow_end *end)
{
    const struct recording *recording = offer->run->run.recordings[position];
    struct traffic_process *process =
        &offer->traffic->processes[recording - offer->traffic->catalog->recordings];
    bool is_in_view = end->time >= process->window.begin && end->time < process->window.end;
    return is_in_view && end->call != NO_CALL ? process : NULL;
}

/* Both ends are counted, and then one decision serves them both. */
static bool takes_arrow(struct offer *offer)
{
    const struct baggage baggage = {.arguments = 4};
    if (!offer->budget->is_settled) {
        budget_takes_point(offer->budget, CATEGORY_MESSAGE, baggage);
        return budget_takes_point(offer->budget, CATEGORY_MESSAGE, baggage);
    }
    struct takings points = offer->budget->points;
    bool is_taken = budget_takes_point(offer->budget, CATEGORY_MESSAGE, baggage) &&
                    offer->candidates++ % offer->stride == 0;
    offer->budget->points = points;
    return is_taken;
}

static void offer_match(void *self, struct match match)
{
    struct offer *offer = self;
    const struct message_end *send = &match.ends[0], *receive = &match.ends[1];
    if (send->kind != PMTAP_MESSAGE_SEND)
        return;
    uint64_t sent = aligned_time(&offer->run->alignment, send->process, send->start_ns);
    uint64_t arrived = aligned_time(&offer->run->alignment, receive->process, receive->end_ns);
    /* An instant at the very end of its call would lie outside it, and the viewer loses an arrow
     * that takes no time. */
    uint64_t inside = capped_difference(arrived, 1);
    struct arrow_end ends[] = {
        {sent, send->tag, send->bytes, 0, send->start_call, send->peer, false},
        {arrived < sent ? inside : larger(inside, sent + 1), receive->tag, receive->bytes, 0,
         receive->call, receive->peer, true},
    };
    struct traffic_process *shown[] = {showing(offer, send->process, &ends[0]),
                                       showing(offer, receive->process, &ends[1])};
    if (!shown[0] && !shown[1])
        return;
    struct takings *arrows = &offer->traffic->arrows;
    arrows->offered++;
    if (!takes_arrow(offer))
        return;
    arrows->taken++;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (shown[0] && shown[1] && sent <= arrived)
            ends[i].flow = MESSAGE_FLOWS | arrows->taken;
        if (shown[i])
            *APPEND(shown[i]->ends, shown[i]->end_count) = ends[i];
    }
}

void traffic_offer(struct traffic *traffic, struct budget *budget)
{
    uint64_t expected = budget_points_allowed(budget, CATEGORY_MESSAGE) / 2;
    struct offer offer = {traffic, .budget = budget,
                          .stride = 1 + capped_difference(expected, 1) / MOST_ARROWS};
    traffic->arrows = (struct takings){0};
    for (offer.run = traffic->runs; offer.run < traffic->runs + traffic->run_count; offer.run++)
        if (offer.run->messages.has_calls)
            messages_visit(&offer.run->messages, offer_match, &offer);
}

static int by_call(const void *a, const void *b)
{
    const struct arrow_end *left = a, *right = b;
    return left->call != right->call ? ORDER(left->call, right->call)
                                     : ORDER(left->flow, right->flow);
}

struct arrows arrows_of(const struct traffic *traffic, const struct recording *recording)
{
    struct traffic_process *process = &traffic->processes[recording - traffic->catalog->recordings];
    struct arrows arrows = {.process = process};
    if (!process->end_count)
        return arrows;
    arrows.trace = messages_trace(&process->run->messages, process->position);
    array_sort(process->ends, process->end_count, sizeof *process->ends, by_call);
    for (uint32_t i = (uint32_t)process->end_count; i > 0; i--) {
        const struct trace_thread *thread =
            thread_of_call(&arrows.trace, process->ends[i - 1].call);
        map_set(&arrows.by_thread, map_pair(thread->slot, thread->tid), i);
    }
    return arrows;
}

void arrows_free(struct arrows *arrows)
{
    trace_free(&arrows->trace);
    map_free(&arrows->by_thread);
}

static void write_end(struct conversion *conversion, const struct timeline_thread *thread,
                      const struct arrow_end *end)
{
    struct details *details = details_clear(&conversion->details);
    details_unsigned(details, text_of("peer"), end->peer);
    details_unsigned(details, text_of("tag"), end->tag);
    details_unsigned(details, text_of("bytes"), end->bytes);
    if (end->flow)
        details_flow(details, end->flow, end->is_receive);
    place_instant(conversion, thread,
                  (struct event){.type = EVENT_INSTANT,
                                 .category = CATEGORY_MESSAGE,
                                 .time = end->time,
                                 .name = text_of(end->is_receive ? "receive" : "send"),
                                 .details = details_encoded(details)});
}

void write_arrows(struct conversion *conversion, const struct timeline_thread *thread)
{
    struct arrows *arrows = &conversion->arrows;
    uint64_t key = map_pair(thread->slot, thread->tid);
    uint32_t first = map_get(&arrows->by_thread, key);
    if (!first)
        return;
    const struct traffic_process *process = arrows->process;
    for (size_t i = first - 1; i < process->end_count; i++) {
        const struct trace_thread *owner = thread_of_call(&arrows->trace, process->ends[i].call);
        if (map_pair(owner->slot, owner->tid) != key)
            break;
        write_end(conversion, thread, &process->ends[i]);
    }
    /* A later thread of the slot may have the same id. */
    map_set(&arrows->by_thread, key, (uint32_t)process->end_count + 1);
}
