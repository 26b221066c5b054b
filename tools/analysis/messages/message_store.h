/* What the parts of the analysis of messages share. */
#ifndef PMTAP_ANALYSIS_MESSAGE_STORE_H
#define PMTAP_ANALYSIS_MESSAGE_STORE_H

#include "analysis/messages/message_spool.h"
#include "analysis/messages/messages.h"

struct process_summary {
    uint64_t first_ns, last_ns; /* of its calls; both 0 if its timeline has none */
    uint32_t process, flaws;
    bool has_calls;
};

struct message_store {
    uint32_t process_count;
    uint32_t rounds; /* so many that the ends of one fit in memory */
    struct process_summary *summaries;
    struct spool traces;  /* by process */
    struct spool matches; /* by round: the ends, match after match */
    uint32_t *paths;      /* the team's number for each path in this member's traces */
};

static inline int32_t rank_of(const struct messages *messages, uint32_t process)
{
    return messages->run->recordings[process]->rank;
}

/* Sends an end on its way to the member, and the round, that will match it. */
void route_end(const struct messages *messages, struct spool *shuffle,
               const struct message_end *end);

/* Together. Fills the store's matches, and adds to this member's counts. */
void pair_ends(struct messages *messages, const struct spool *shuffle);

/* Together. Enters all members' paths into `shared`, in an order that depends on their names alone.
 * Returns the new numbers of this member's, which the caller frees. */
uint32_t *share_paths(const struct dictionary *own, struct dictionary *shared);

/* Like match_dependencies, but only for what an end cannot do without, whatever the clocks say. */
void match_necessities(const struct messages *messages, struct match match,
                       void (*visit)(void *self, const struct dependency *dependency), void *self);

/* The root of a collective, or null if it is not among the ends. */
const struct message_end *root_of(const struct messages *messages, struct match match);

/* Together. */
void align_clocks(struct messages *messages);

#endif
