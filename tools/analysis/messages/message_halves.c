#include "analysis/messages/message_halves.h"

#include "analysis/messages/message_groups.h"
#include "reader/memory.h"

#include <stdlib.h>

static uint32_t call_in_thread(const struct trace *trace, size_t thread, uint64_t ns)
{
    const struct trace_call *calls = trace->calls + trace->threads[thread].first_call;
    uint32_t begun = 0;
    for (uint32_t end = trace->threads[thread].call_count; begun < end;) {
        uint32_t middle = begun + (end - begun) / 2;
        if (calls[middle].begin_ns <= ns)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun && ns <= calls[begun - 1].end_ns ? trace->threads[thread].first_call + begun - 1
                                                  : NO_CALL;
}

/* Threads that hand requests over are few, and each look at another costs a search. */
enum { MOST_STARTING_THREADS = 256 };

static uint32_t starting_call(const struct trace *trace, const struct message_end *end)
{
    uint32_t call = call_in_thread(trace, end->process, end->start_ns);
    if (call != NO_CALL)
        return call < end->call ? call : end->call;
    for (size_t i = 0; call == NO_CALL && i < trace->thread_count && i < MOST_STARTING_THREADS;
         i++) {
        call = call_in_thread(trace, i, end->start_ns);
        trace->threads[i].has_messages |= call != NO_CALL;
    }
    return call;
}

static void place_in_calls(const struct trace *trace, struct message_end *end)
{
    trace->threads[end->process].has_messages = true;
    end->call += trace->threads[end->process].first_call;
    if (end->flags & WAS_STARTED) {
        end->start_call = starting_call(trace, end);
    } else {
        end->start_call = end->call;
        end->start_ns = trace->calls[end->call].begin_ns;
    }
    if (end->flags & PMTAP_MESSAGE_IS_PENDING)
        end->call = NO_CALL;
}

/* The ends that one counter numbers. */
static struct end_key stream_key(const void *self, const struct message_end *end)
{
    (void)self;
    if (end->kind > PMTAP_MESSAGE_RECEIVE)
        return (struct end_key){.channel = end->channel};
    return (struct end_key){end->channel, end->tag, 0, map_pair(end->kind, end->peer)};
}

static struct end_key halves_key(const void *self, const struct message_end *end)
{
    struct end_key key = stream_key(self, end);
    key.sequence = end->sequence ? end->sequence : ~(uint64_t)end->start_call;
    return key;
}

/* The whole takes the place of the first half, so that the ends stay in order of their starts. */
static void join_group(struct message_end *ends, const uint32_t *items, uint32_t count)
{
    for (uint32_t first = 0, second = 0; first < count; first++) {
        struct message_end *begun = &ends[items[first]];
        if (!(begun->flags & PMTAP_MESSAGE_IS_PENDING))
            continue;
        while (second < count && !(ends[items[second]].flags & WAS_STARTED))
            second++;
        if (second == count)
            return;
        struct message_end *completed = &ends[items[second++]];
        begun->call = completed->call;
        begun->flags |= completed->flags & PMTAP_MESSAGE_IS_EAGER;
        begun->bytes = larger(begun->bytes, completed->bytes);
        completed->kind = 0;
    }
}

static void join_pending(struct trace_reading *reading)
{
    struct groups groups = groups_by_key(reading->ends, reading->end_count, halves_key, NULL);
    for (size_t i = 0; i < groups.count; i++)
        join_group(reading->ends, group_items(&groups, i), group_size(&groups, i));
    groups_free(&groups);
    size_t kept = 0;
    for (size_t i = 0; i < reading->end_count; i++)
        if (reading->ends[i].kind)
            reading->ends[kept++] = reading->ends[i];
    reading->end_count = kept;
}

struct start {
    uint64_t ns, sequence;
    uint32_t end;
};

static int earliest_first(const void *a, const void *b)
{
    const struct start *left = a, *right = b;
    if (left->ns != right->ns)
        return ORDER(left->ns, right->ns);
    return left->sequence != right->sequence ? ORDER(left->sequence, right->sequence)
                                             : ORDER(left->end, right->end);
}

/* Deals out the stream's numbers in order of its starts, or numbers from 1 if it has none. An end
 * that was not counted took a message too, so those that started after it cannot be sure of theirs.
 */
static void deal_numbers(struct message_end *ends, const uint32_t *items, uint32_t count,
                         bool has_numbers)
{
    struct start *starts = allocate(count, sizeof *starts);
    uint64_t *numbers = allocate(count, sizeof *numbers);
    size_t dealt = 0;
    uint64_t uncounted_ns = UINT64_MAX;
    bool is_sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct message_end *end = &ends[items[i]];
        if (has_numbers && !end->sequence) {
            uncounted_ns = end->start_ns < uncounted_ns ? end->start_ns : uncounted_ns;
            continue;
        }
        starts[dealt] = (struct start){end->start_ns, end->sequence, items[i]};
        numbers[dealt] = has_numbers ? end->sequence : dealt + 1;
        is_sorted &= !dealt || (starts[dealt - 1].ns <= end->start_ns &&
                                numbers[dealt - 1] <= numbers[dealt]);
        dealt++;
    }
    if (!is_sorted) {
        array_sort(starts, dealt, sizeof *starts, earliest_first);
        sort_numbers(numbers, dealt);
    }
    for (size_t i = 0; i < dealt; i++)
        ends[starts[i].end].sequence = starts[i].ns < uncounted_ns ? numbers[i] : 0;
    free(numbers);
    free(starts);
}

/* Order stands in for numbers only on one thread of a timeline that has no holes. */
static void number_stream(struct message_end *ends, const uint32_t *items, uint32_t count,
                          bool is_whole)
{
    bool has_numbers = false, is_ordered = is_whole;
    for (uint32_t i = 0; i < count; i++) {
        has_numbers |= ends[items[i]].sequence != 0;
        is_ordered &= ends[items[i]].process == ends[items[0]].process &&
                      !(ends[items[i]].flags & PMTAP_MESSAGE_IS_UNORDERED);
    }
    if (has_numbers ? ends[items[0]].kind == PMTAP_MESSAGE_RECEIVE : is_ordered)
        deal_numbers(ends, items, count, has_numbers);
}

static void finish_end(const struct trace *trace, struct message_end *end, uint32_t process)
{
    end->process = process;
    end->flags &= PMTAP_MESSAGE_IS_WILDCARD | PMTAP_MESSAGE_IS_EAGER;
    if (end->start_call != NO_CALL)
        end->start_ns = trace->calls[end->start_call].begin_ns;
    if (end->call != NO_CALL) {
        const struct trace_call *call = &trace->calls[end->call];
        end->ready_ns = call->begin_ns - call->polled_ns;
        end->end_ns = call->end_ns;
    }
}

void join_halves(struct trace_reading *reading, uint32_t process)
{
    bool has_pending = false;
    for (size_t i = 0; i < reading->end_count; i++) {
        place_in_calls(&reading->trace, &reading->ends[i]);
        has_pending |= reading->ends[i].flags & PMTAP_MESSAGE_IS_PENDING;
    }
    if (has_pending)
        join_pending(reading);

    bool is_whole = !(reading->flaws & ~(unsigned)TRACE_IS_CUT);
    struct groups streams = groups_by_key(reading->ends, reading->end_count, stream_key, NULL);
    for (size_t i = 0; i < streams.count; i++)
        number_stream(reading->ends, group_items(&streams, i), group_size(&streams, i), is_whole);
    groups_free(&streams);

    for (size_t i = 0; i < reading->end_count; i++) {
        finish_end(&reading->trace, &reading->ends[i], process);
        reading->flaws |= reading->ends[i].sequence ? 0 : TRACE_HAS_UNNUMBERED;
    }
}
