/* Finds the ends that belong together, and says why the others have no partner. */
#include "analysis/messages/message_groups.h"
#include "analysis/messages/message_store.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>

struct pairing {
    struct messages *messages;
    uint32_t round;
    struct map flaws_by_rank; /* with RANK_IS_KNOWN */
    uint64_t ranks_by_cause[UNMATCHED_CAUSES];
};

enum { RANK_IS_KNOWN = 1 << 16, RANK_HAS_CALLS = 1 << 17, NUMBERS_TOGETHER = 256 };

static enum unmatched_cause cause_at(const struct pairing *pairing, uint32_t rank)
{
    static const struct {
        uint32_t flaw;
        enum unmatched_cause cause;
    } causes[] = {
        {TRACE_ABSENT, UNMATCHED_NO_TIMELINE},        {TRACE_HAS_LOSSES, UNMATCHED_LOST},
        {TRACE_HAS_WINDOWS, UNMATCHED_WINDOW},        {TRACE_IS_CUT, UNMATCHED_CUT_SHORT},
        {TRACE_HAS_UNNUMBERED, UNMATCHED_UNNUMBERED}, {TRACE_HAS_MALFORMED, UNMATCHED_MALFORMED},
        {RANK_HAS_CALLS, UNMATCHED_NO_PARTNER},
    };
    uint32_t flaws = map_get(&pairing->flaws_by_rank, rank);
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (flaws & causes[i].flaw)
            return causes[i].cause;
    return UNMATCHED_MISSING_RANK;
}

/* A rank's helpers do not count if another of its processes has the calls. */
static void note_ranks(struct pairing *pairing)
{
    const struct messages *messages = pairing->messages;
    for (uint32_t i = 0; i < messages->store->process_count; i++) {
        const struct process_summary *summary = &messages->store->summaries[i];
        int32_t rank = rank_of(messages, i);
        if (rank == NO_RANK)
            continue;
        uint32_t known = map_get(&pairing->flaws_by_rank, (uint32_t)rank);
        uint32_t own = RANK_IS_KNOWN | summary->flaws | (summary->has_calls ? RANK_HAS_CALLS : 0);
        if ((known ^ own) & RANK_HAS_CALLS)
            own = summary->has_calls ? own : known;
        else
            own |= known;
        pairing->ranks_by_cause[cause_at(pairing, (uint32_t)rank)] -= known != 0;
        map_set(&pairing->flaws_by_rank, (uint32_t)rank, own);
        pairing->ranks_by_cause[cause_at(pairing, (uint32_t)rank)]++;
    }
    pairing->ranks_by_cause[UNMATCHED_MISSING_RANK] +=
        capped_difference(messages->run->size, pairing->flaws_by_rank.count);
}

static struct end_key match_key(const void *messages, const struct message_end *end)
{
    if (end->kind > PMTAP_MESSAGE_RECEIVE)
        return (struct end_key){end->channel, 0, end->sequence, UINT64_MAX};
    uint32_t rank = (uint32_t)rank_of(messages, end->process);
    return (struct end_key){end->channel, end->tag, end->sequence,
                            end->kind == PMTAP_MESSAGE_SEND ? map_pair(rank, end->peer)
                                                            : map_pair(end->peer, rank)};
}

void route_end(const struct messages *messages, struct spool *shuffle,
               const struct message_end *end)
{
    struct end_key key = match_key(messages, end);
    /* What a rank sends at about one time stays together, which spares later steps cache misses. */
    if (end->kind <= PMTAP_MESSAGE_RECEIVE) {
        uint32_t sender =
            end->kind == PMTAP_MESSAGE_SEND ? (uint32_t)rank_of(messages, end->process) : end->peer;
        key = (struct end_key){.sequence = end->sequence / NUMBERS_TOGETHER, .parties = sender};
    }
    uint32_t hash = (uint32_t)(end_key_hash(key) >> 32);
    uint32_t members = team_size();
    shuffle_put(shuffle, hash / members % messages->store->rounds, hash % members, end,
                sizeof *end);
}

static void keep(struct pairing *pairing, const struct message_end *ends, size_t count)
{
    struct spool *matches = &pairing->messages->store->matches;
    spool_put_array(matches, pairing->round, ends, count, sizeof *ends);
}

static void pair_message(struct pairing *pairing, struct message_end *ends, size_t count)
{
    struct message_counts *counts = &pairing->messages->counts;
    if (count == 1) {
        counts->unmatched[cause_at(pairing, ends->peer)]++;
    } else if (count > 2 || ends[0].kind == ends[1].kind) {
        counts->unmatched[UNMATCHED_MALFORMED] += count;
    } else {
        bool is_reversed = ends[0].kind == PMTAP_MESSAGE_RECEIVE;
        struct message_end pair[] = {ends[is_reversed], ends[!is_reversed]};
        counts->messages++;
        counts->bytes = capped_sum(counts->bytes, pair[0].bytes);
        counts->wildcards += (pair[1].flags & PMTAP_MESSAGE_IS_WILDCARD) != 0;
        keep(pairing, pair, COUNT_OF(pair));
    }
}

static int by_place(const void *a, const void *b)
{
    return ORDER(((const struct message_end *)a)->tag, ((const struct message_end *)b)->tag);
}

/* No record says who the members are, so it may be any rank that is not there. */
static enum unmatched_cause why_partial(const struct pairing *pairing,
                                        const struct message_end *ends, size_t count)
{
    uint64_t present[UNMATCHED_CAUSES] = {0};
    for (size_t i = 0; i < count; i++)
        present[cause_at(pairing, (uint32_t)rank_of(pairing->messages, ends[i].process))]++;
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        if (pairing->ranks_by_cause[cause] > present[cause])
            return cause;
    return UNMATCHED_MISSING_RANK;
}

static void pair_collective(struct pairing *pairing, struct message_end *ends, size_t count)
{
    struct message_counts *counts = &pairing->messages->counts;
    bool is_sorted = true,
         has_root = ends->kind == PMTAP_MESSAGE_FROM_ROOT || ends->kind == PMTAP_MESSAGE_TO_ROOT;
    for (size_t i = 1; i < count; i++)
        is_sorted &= ends[i - 1].tag < ends[i].tag;
    if (!is_sorted)
        array_sort(ends, count, sizeof *ends, by_place);
    for (size_t i = 1; i < count; i++) {
        if (ends[i].kind != ends->kind || ends[i].members != ends->members ||
            ends[i].tag == ends[i - 1].tag || (has_root && ends[i].peer != ends->peer)) {
            counts->unmatched[UNMATCHED_MALFORMED]++;
            return;
        }
    }
    if (count == ends->members) {
        counts->collectives++;
    } else {
        counts->partial_collectives++;
        counts->unmatched[why_partial(pairing, ends, count)]++;
    }
    keep(pairing, ends, count);
}

static void pair_round(struct pairing *pairing, const struct message_end *ends, size_t count)
{
    struct groups groups = groups_by_key(ends, count, match_key, pairing->messages);
    size_t largest = 0;
    for (size_t i = 0; i < groups.count; i++)
        largest = larger(largest, group_size(&groups, i));
    struct message_end *group = allocate(largest, sizeof *group);
    for (size_t i = 0; i < groups.count; i++) {
        uint32_t size = group_size(&groups, i);
        for (uint32_t k = 0; k < size; k++)
            group[k] = ends[group_items(&groups, i)[k]];
        if (group->kind > PMTAP_MESSAGE_RECEIVE)
            pair_collective(pairing, group, size);
        else
            pair_message(pairing, group, size);
    }
    free(group);
    groups_free(&groups);
}

void pair_ends(struct messages *messages, const struct spool *shuffle)
{
    struct pairing pairing = {.messages = messages};
    note_ranks(&pairing);
    for (; pairing.round < messages->store->rounds; pairing.round++) {
        struct parcel ends = shuffle_take(shuffle, pairing.round);
        pair_round(&pairing, (void *)ends.bytes, ends.length / sizeof(struct message_end));
        parcel_free(&ends);
    }
    map_free(&pairing.flaws_by_rank);
}

void messages_visit(const struct messages *messages, void (*visit)(void *self, struct match match),
                    void *self)
{
    progress_begin("following messages", messages->store->rounds);
    for (uint32_t round = 0; round < messages->store->rounds; round++) {
        struct parcel parcel = spool_read(&messages->store->matches, round);
        for (struct match match; parcel_take(&parcel, &match.count, sizeof match.count);) {
            match.ends = (void *)(parcel.bytes + parcel.taken);
            parcel.taken += match.count * sizeof *match.ends;
            visit(self, match);
        }
        parcel_free(&parcel);
        progress_advance(1);
    }
    progress_end();
}
