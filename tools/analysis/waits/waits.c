/* Matches say who met whom. Each process then finds its waits, and claims them from the late ones,
 * which find the causes. */
#include "analysis/waits/waits.h"

#include "analysis/messages/message_groups.h"
#include "analysis/messages/message_store.h"
#include "analysis/waits/wait_blame.h"
#include "analysis/waits/wait_causes.h"
#include "analysis/waits/wait_tables.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>

/* As a meeting's kind: the process is the one that came late. */
enum { WAS_AWAITED = WAIT_KINDS };

/* At `ns` one process reached a call in which another was waiting for it. Both hear of it. */
struct meeting {
    uint64_t ns;
    uint32_t process, call, partner, partner_call;
    uint32_t kind, is_with_all;
};

struct wait_search {
    const struct messages *messages;
    struct spool meetings;                  /* a shuffle */
    struct spool activities, claims, cells; /* by process; claims by the late one */
    struct parcel *new_claims;              /* of this round, by member */
    struct parcel waits;
    const struct message_end *awaited; /* the latest, of the current match */
};

static void tell_of(struct wait_search *search, struct meeting meeting)
{
    const struct messages *messages = search->messages;
    shuffle_put(&search->meetings, meeting.process % messages->store->rounds,
                team_reader(messages->run, meeting.process), &meeting, sizeof meeting);
}

static enum wait_kind kind_of(const struct message_end *end)
{
    return end->kind == PMTAP_MESSAGE_RECEIVE     ? WAIT_SENDER
           : end->kind == PMTAP_MESSAGE_SEND      ? WAIT_RECEIVER
           : end->kind == PMTAP_MESSAGE_FROM_ROOT ? WAIT_ROOT
                                                  : WAIT_MEMBER;
}

static void see_dependency(void *self, const struct dependency *dependency)
{
    struct wait_search *search = self;
    const struct message_end *end = dependency->end, *on = dependency->on;
    uint64_t ns = dependency->ns;
    if (ns <= clocks_time(&search->messages->clocks, end->process, end->ready_ns) ||
        (on->process == end->process && on->start_call == end->call))
        return;
    bool is_with_all =
        end->kind == PMTAP_MESSAGE_ALL_TO_ALL || end->kind == PMTAP_MESSAGE_AMONG_SOME;
    struct meeting meeting = {ns,           end->process, end->call, on->process, on->start_call,
                              kind_of(end), is_with_all};
    tell_of(search, meeting);
    if (on->start_call == NO_CALL || (is_with_all && search->awaited == on))
        return;
    search->awaited = on;
    meeting = (struct meeting){ns,        on->process, on->start_call, end->process,
                               end->call, WAS_AWAITED, is_with_all};
    tell_of(search, meeting);
}

static void see_match(void *self, struct match match)
{
    struct wait_search *search = self;
    search->awaited = NULL;
    match_dependencies(search->messages, match, see_dependency, search);
}

/* One process, while its waits are found. */
struct waiter {
    int32_t rank;
    struct trace trace;
    struct activity activity;
    const struct meeting *meetings;
    const uint32_t *own; /* its meetings among those */
    struct groups by_call;
    struct wait *waits;
    size_t wait_count;
    struct map waits_by_path;
};

static const struct meeting *meeting_in(const struct waiter *waiter, uint32_t call, uint32_t index)
{
    return &waiter->meetings[waiter->own[group_items(&waiter->by_call, call)[index]]];
}

/* Ties are broken by what is the same in any team. */
static bool is_later(const struct meeting *a, const struct meeting *b)
{
    if (a->ns != b->ns)
        return a->ns > b->ns;
    if (a->kind != b->kind)
        return a->kind < b->kind;
    return map_pair(a->partner, a->partner_call) < map_pair(b->partner, b->partner_call);
}

static const struct meeting *last_awaited(const struct waiter *waiter, uint32_t call)
{
    const struct meeting *last = NULL;
    for (uint32_t i = 0; i < group_size(&waiter->by_call, call); i++) {
        const struct meeting *meeting = meeting_in(waiter, call, i);
        if (meeting->kind != WAS_AWAITED && (!last || is_later(meeting, last)))
            last = meeting;
    }
    return last;
}

static struct wait *wait_in(struct waiter *waiter, uint32_t path)
{
    uint32_t number = map_get(&waiter->waits_by_path, path);
    if (number && number <= waiter->wait_count)
        return &waiter->waits[number - 1];
    struct wait *wait = APPEND(waiter->waits, waiter->wait_count);
    *wait = (struct wait){.rank = waiter->rank, .path = path};
    map_set(&waiter->waits_by_path, path, (uint32_t)waiter->wait_count);
    return wait;
}

static void add_wait(struct waiter *waiter, const struct trace_call *call,
                     const struct meeting *meeting)
{
    struct wait *wait = wait_in(waiter, call->path);
    uint64_t ns = meeting->ns - (call->begin_ns - call->polled_ns);
    wait->calls++;
    wait->ns = capped_sum(wait->ns, ns);
    wait->ns_by_kind[meeting->kind] = capped_sum(wait->ns_by_kind[meeting->kind], ns);
    wait->polled_ns = capped_sum(wait->polled_ns, ns < call->polled_ns ? ns : call->polled_ns);
}

static void claim_wait(struct wait_search *search, struct waiter *waiter,
                       const struct meeting *meeting, uint64_t met_ns)
{
    const struct trace_call *call = &waiter->trace.calls[meeting->call];
    struct activity *activity = &waiter->activity;
    uint64_t ready_ns = call->begin_ns - call->polled_ns;
    met_ns = met_ns < ready_ns ? met_ns : ready_ns;
    activity_measure(activity, meeting->call, met_ns, ready_ns);
    struct claim claim = {met_ns,
                          ready_ns,
                          meeting->ns,
                          meeting->partner,
                          meeting->partner_call,
                          waiter->rank,
                          call->path,
                          activity->touched_count};
    struct parcel *parcel = &search->new_claims[team_reader(search->messages->run, claim.process)];
    parcel_put(parcel, &claim, sizeof claim);
    for (size_t i = 0; i < activity->touched_count; i++) {
        uint32_t column = activity->touched[i];
        struct claim_part part = {activity->pursuits[column], activity->times[column]};
        parcel_put(parcel, &part, sizeof part);
    }
}

static void follow_thread(struct wait_search *search, struct waiter *waiter,
                          const struct trace_thread *thread)
{
    uint64_t all_met_ns = waiter->trace.edges[thread->first_edge].ns;
    struct map latest = {0}; /* by partner: a meeting + 1 */
    for (uint32_t call = thread->first_call; call < thread->first_call + thread->call_count;
         call++) {
        const struct meeting *awaited = last_awaited(waiter, call);
        if (awaited) {
            uint32_t number = map_get(&latest, awaited->partner);
            add_wait(waiter, &waiter->trace.calls[call], awaited);
            claim_wait(search, waiter, awaited,
                       larger(all_met_ns, number ? waiter->meetings[number - 1].ns : 0));
        }
        for (uint32_t i = 0; i < group_size(&waiter->by_call, call); i++) {
            const struct meeting *meeting = meeting_in(waiter, call, i);
            uint32_t number = map_get(&latest, meeting->partner);
            if (meeting->is_with_all)
                all_met_ns = larger(all_met_ns, meeting->ns);
            else if (!number || waiter->meetings[number - 1].ns < meeting->ns)
                map_set(&latest, meeting->partner, (uint32_t)(meeting - waiter->meetings) + 1);
        }
    }
    map_free(&latest);
}

static void find_waits_of(struct wait_search *search, uint32_t process,
                          const struct meeting *meetings, const uint32_t *own, uint32_t count)
{
    struct waiter waiter = {.rank = rank_of(search->messages, process),
                            .trace = messages_aligned_trace(search->messages, process),
                            .meetings = meetings,
                            .own = own};
    uint32_t *calls = allocate(count, sizeof *calls);
    uint64_t *waited_until = allocate(waiter.trace.call_count, sizeof *waited_until);
    for (uint32_t i = 0; i < count; i++) {
        const struct meeting *meeting = &meetings[own[i]];
        calls[i] = meeting->call;
        if (meeting->kind != WAS_AWAITED)
            waited_until[meeting->call] = larger(waited_until[meeting->call], meeting->ns);
    }
    waiter.by_call = groups_by_number(calls, count, waiter.trace.call_count);
    activity_init(&waiter.activity, &waiter.trace, waited_until);
    free(waited_until);
    activity_store(&waiter.activity, &search->activities, process);
    for (size_t i = 0; i < waiter.trace.thread_count; i++)
        follow_thread(search, &waiter, &waiter.trace.threads[i]);
    if (waiter.wait_count)
        parcel_put(&search->waits, waiter.waits, waiter.wait_count * sizeof *waiter.waits);
    free(waiter.waits);
    map_free(&waiter.waits_by_path);
    groups_free(&waiter.by_call);
    activity_free(&waiter.activity);
    trace_free(&waiter.trace);
}

/* A round has every `rounds`-th process, so dividing by that numbers them. */
static void find_waits_in(struct wait_search *search, uint32_t round)
{
    const struct message_store *store = search->messages->store;
    struct parcel parcel = shuffle_take(&search->meetings, round);
    const struct meeting *meetings = (void *)parcel.bytes;
    size_t count = parcel.length / sizeof *meetings;
    uint32_t *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = meetings[i].process / store->rounds;
    struct groups groups =
        groups_by_number(numbers, count, store->process_count / store->rounds + 1);
    for (uint32_t process = round, i = 0; process < store->process_count;
         process += store->rounds, i++)
        if (team_reads(search->messages->run, process) && store->summaries[process].has_calls)
            find_waits_of(search, process, meetings, group_items(&groups, i),
                          group_size(&groups, i));
    groups_free(&groups);
    parcel_free(&parcel);
}

/* Null at the parcel's end. */
static const struct claim *take_claim(struct parcel *parcel, size_t *size)
{
    if (parcel->taken == parcel->length)
        return NULL;
    const struct claim *claim = (void *)(parcel->bytes + parcel->taken);
    *size = sizeof *claim + claim->part_count * sizeof *claim->parts;
    parcel->taken += *size;
    return claim;
}

/* Most claims may be on one process, so they travel with the rounds of those that make them. */
static void deliver_claims(struct wait_search *search)
{
    team_exchange(search->new_claims);
    for (uint32_t i = 0; i < team_size(); i++) {
        size_t size;
        for (const struct claim *claim; (claim = take_claim(&search->new_claims[i], &size));)
            spool_put(&search->claims, claim->process, claim, size);
    }
    parcels_free(search->new_claims);
}

static void find_blames_of(struct wait_search *search, uint32_t process)
{
    struct parcel piece;
    size_t index = 0, size;
    if (!spool_read_piece(&search->claims, process, index, &piece))
        return;
    struct blaming blaming;
    blaming_start(&blaming, &search->activities, process, rank_of(search->messages, process));
    do {
        for (const struct claim *claim; (claim = take_claim(&piece, &size));)
            blaming_add(&blaming, claim);
        parcel_free(&piece);
    } while (spool_read_piece(&search->claims, process, ++index, &piece));
    blaming_finish(&blaming, &search->cells, process);
}

void waits_find(struct waits *waits, const struct messages *messages, struct dictionary *dictionary)
{
    uint32_t rounds = messages->store->rounds;
    struct wait_search search = {.messages = messages};
    shuffle_init(&search.meetings, rounds);
    spool_init(&search.claims, messages->store->process_count);
    spool_init(&search.activities, messages->store->process_count);
    spool_init(&search.cells, messages->store->process_count);
    messages_visit(messages, see_match, &search);
    progress_begin("finding waits", rounds);
    for (uint32_t round = 0; round < rounds; round++) {
        search.new_claims = parcels_new();
        find_waits_in(&search, round);
        deliver_claims(&search);
        progress_advance(1);
    }
    progress_end();
    spool_free(&search.meetings);
    progress_begin("finding their causes", messages->store->process_count);
    for (uint32_t process = 0; process < messages->store->process_count; process++) {
        find_blames_of(&search, process);
        progress_advance(1);
    }
    progress_end();
    spool_free(&search.claims);
    spool_free(&search.activities);
    struct parcel blames = find_causes(&search.waits, &search.cells);
    spool_free(&search.cells);
    gather_waits(waits, &search.waits, &blames, &messages->paths, dictionary);
}
