#include "analysis/messages/message_store.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>
#include <sys/stat.h>

/* In memory, an end is up to this many times as large as its record in a file. */
enum { GROWTH_IN_MEMORY = 8, MOST_ROUNDS = 4096 };

static const struct {
    const char *name, *reason;
} causes[UNMATCHED_CAUSES] = {
    [UNMATCHED_MISSING_RANK] = {"missing_rank", "a rank recorded no calls"},
    [UNMATCHED_NO_TIMELINE] = {"no_timeline", "a rank has no timeline"},
    [UNMATCHED_LOST] = {"lost_records", "a rank lost records"},
    [UNMATCHED_WINDOW] = {"outside_window", "the partner was outside its recording window"},
    [UNMATCHED_CUT_SHORT] = {"cut_short", "a rank's recording ends early"},
    [UNMATCHED_UNNUMBERED] = {"unnumbered", "they have no number, and their order is not certain"},
    [UNMATCHED_MALFORMED] = {"malformed", "their records are invalid or contradict each other"},
    [UNMATCHED_NO_PARTNER] = {"no_partner", "the partner made no such call"},
};

const char *unmatched_name(enum unmatched_cause cause)
{
    return causes[cause].name;
}

const char *unmatched_reason(enum unmatched_cause cause)
{
    return causes[cause].reason;
}

uint64_t unmatched_total(const struct message_counts *counts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < UNMATCHED_CAUSES; i++)
        total += counts->unmatched[i];
    return total;
}

/* The most bytes that a member has to read. */
static uint64_t largest_share(const struct run *run, uint32_t process_count)
{
    uint64_t bytes = 0, most = 0;
    for (uint32_t i = 0; i < process_count; i++) {
        const struct recording *recording = run->recordings[i];
        struct stat status;
        for (size_t k = 0; team_reads(run, i) && k < recording->file_count; k++)
            if (stat(recording->files[k].path, &status) == 0)
                bytes = capped_sum(bytes, (uint64_t)status.st_size);
    }
    struct parcel mine = {0};
    parcel_put(&mine, &bytes, sizeof bytes);
    struct parcel *parcels = team_share(&mine);
    for (uint32_t i = 0; i < team_size(); i++) {
        parcel_take(&parcels[i], &bytes, sizeof bytes);
        most = larger(most, bytes);
    }
    parcels_free(parcels);
    return most;
}

static struct message_store *store_new(const struct run *run)
{
    struct message_store *store = allocate(1, sizeof *store);
    store->process_count = (uint32_t)(run->count + run->left_out);
    uint64_t rounds = largest_share(run, store->process_count) / (spool_budget / GROWTH_IN_MEMORY);
    store->rounds = rounds < MOST_ROUNDS ? (uint32_t)rounds + 1 : MOST_ROUNDS;
    store->summaries = allocate(store->process_count, sizeof *store->summaries);
    spool_init(&store->traces, store->process_count);
    spool_init(&store->matches, store->rounds);
    return store;
}

static void summarise(const struct trace_reading *reading, uint32_t process, struct parcel *parcel)
{
    struct process_summary summary;
    memset(&summary, 0, sizeof summary);
    summary.process = process;
    summary.flaws = reading->flaws;
    summary.has_calls = reading->has_calls;
    const struct trace *trace = &reading->trace;
    for (size_t i = 0; i < trace->thread_count; i++) {
        const struct trace_call *calls = trace->calls + trace->threads[i].first_call;
        if (!i || calls->begin_ns < summary.first_ns)
            summary.first_ns = calls->begin_ns;
        summary.last_ns = larger(summary.last_ns, calls[trace->threads[i].call_count - 1].end_ns);
    }
    parcel_put(parcel, &summary, sizeof summary);
}

static void store_trace(struct spool *traces, uint32_t process, const struct trace *trace)
{
    if (!trace->thread_count)
        return;
    spool_put_array(traces, process, trace->threads, trace->thread_count, sizeof *trace->threads);
    spool_put_array(traces, process, trace->calls, trace->call_count, sizeof *trace->calls);
    spool_put_array(traces, process, trace->edges, trace->edge_count, sizeof *trace->edges);
}

static void share_summaries(struct messages *messages, struct parcel *mine)
{
    struct parcel *parcels = team_share(mine);
    for (uint32_t i = 0; i < team_size(); i++) {
        for (struct process_summary summary; parcel_take(&parcels[i], &summary, sizeof summary);) {
            messages->store->summaries[summary.process] = summary;
            messages->has_calls |= summary.has_calls;
            messages->flaws |= summary.has_calls ? summary.flaws : 0;
        }
    }
    parcels_free(parcels);
}

static void read_processes(struct messages *messages, struct spool *shuffle)
{
    struct message_store *store = messages->store;
    uint64_t *unmatched = messages->counts.unmatched;
    struct parcel summaries = {0};
    struct dictionary paths;
    dictionary_init(&paths, NULL);
    progress_begin("reading messages", store->process_count);
    for (uint32_t process = 0; process < store->process_count; process++) {
        if (!team_reads(messages->run, process))
            continue;
        struct trace_reading reading =
            trace_read(messages->run->recordings[process], process, &paths);
        unmatched[UNMATCHED_MALFORMED] += reading.malformed;
        for (size_t i = 0; i < reading.end_count; i++) {
            if (reading.ends[i].sequence)
                route_end(messages, shuffle, &reading.ends[i]);
            else
                unmatched[UNMATCHED_UNNUMBERED]++;
        }
        free(reading.ends);
        summarise(&reading, process, &summaries);
        store_trace(&store->traces, process, &reading.trace);
        trace_free(&reading.trace);
        progress_advance(1);
    }
    progress_end();
    share_summaries(messages, &summaries);
    store->paths = share_paths(&paths, &messages->paths);
    dictionary_free(&paths);
}

static void share_counts(struct message_counts *counts)
{
    struct parcel mine = {0};
    parcel_put(&mine, counts, sizeof *counts);
    struct parcel *parcels = team_share(&mine);
    *counts = (struct message_counts){0};
    for (uint32_t member = 0; member < team_size(); member++) {
        struct message_counts part;
        parcel_take(&parcels[member], &part, sizeof part);
        counts->messages += part.messages;
        counts->bytes = capped_sum(counts->bytes, part.bytes);
        counts->collectives += part.collectives;
        counts->wildcards += part.wildcards;
        counts->partial_collectives += part.partial_collectives;
        for (size_t i = 0; i < UNMATCHED_CAUSES; i++)
            counts->unmatched[i] += part.unmatched[i];
    }
    parcels_free(parcels);
}

void messages_match(struct messages *messages, const struct run *run)
{
    *messages = (struct messages){.run = run, .store = store_new(run)};
    dictionary_init(&messages->paths, NULL);
    struct spool shuffle;
    shuffle_init(&shuffle, messages->store->rounds);
    read_processes(messages, &shuffle);
    pair_ends(messages, &shuffle);
    spool_free(&shuffle);
    share_counts(&messages->counts);
    align_clocks(messages);
}

void messages_free(struct messages *messages)
{
    struct message_store *store = messages->store;
    if (store) {
        spool_free(&store->traces);
        spool_free(&store->matches);
        free(store->summaries);
        free(store->paths);
        free(store);
    }
    clocks_free(&messages->clocks);
    dictionary_free(&messages->paths);
    *messages = (struct messages){0};
}

struct trace messages_trace(const struct messages *messages, uint32_t process)
{
    const struct message_store *store = messages->store;
    struct parcel parcel = spool_read(&store->traces, process);
    struct trace trace;
    trace.threads = parcel_take_array(&parcel, &trace.thread_count, sizeof *trace.threads);
    trace.calls = parcel_take_array(&parcel, &trace.call_count, sizeof *trace.calls);
    trace.edges = parcel_take_array(&parcel, &trace.edge_count, sizeof *trace.edges);
    parcel_free(&parcel);
    for (size_t i = 0; i < trace.call_count; i++)
        trace.calls[i].path = store->paths[trace.calls[i].path];
    for (size_t i = 0; i < trace.edge_count; i++)
        trace.edges[i].path = store->paths[trace.edges[i].path];
    return trace;
}

struct trace messages_aligned_trace(const struct messages *messages, uint32_t process)
{
    const struct clocks *clocks = &messages->clocks;
    struct trace trace = messages_trace(messages, process);
    for (size_t i = 0; i < trace.call_count; i++) {
        struct trace_call *call = &trace.calls[i];
        uint64_t ready_ns = clocks_time(clocks, process, call->begin_ns - call->polled_ns);
        call->begin_ns = clocks_time(clocks, process, call->begin_ns);
        call->end_ns = clocks_time(clocks, process, call->end_ns);
        call->polled_ns = capped_difference(call->begin_ns, ready_ns);
    }
    for (size_t i = 0; i < trace.edge_count; i++)
        trace.edges[i].ns = clocks_time(clocks, process, trace.edges[i].ns);
    return trace;
}
