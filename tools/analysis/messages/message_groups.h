/* Sorts things into groups in linear time, keeping their order within each. */
#ifndef PMTAP_ANALYSIS_MESSAGE_GROUPS_H
#define PMTAP_ANALYSIS_MESSAGE_GROUPS_H

#include "analysis/messages/message_trace.h"

/* Group g is items[starts[g]] up to, and not including, items[starts[g + 1]]. */
struct groups {
    uint32_t *items, *starts;
    size_t count;
};

/* Item i goes into group numbers[i], which is below `group_count`. Frees `numbers`. */
struct groups groups_by_number(uint32_t *numbers, size_t item_count, size_t group_count);
void groups_free(struct groups *groups);

static inline uint32_t group_size(const struct groups *groups, size_t group)
{
    return groups->starts[group + 1] - groups->starts[group];
}

static inline const uint32_t *group_items(const struct groups *groups, size_t group)
{
    return groups->items + groups->starts[group];
}

struct end_key {
    uint64_t channel, tag, sequence, parties;
};

uint64_t end_key_hash(struct end_key key);

struct groups groups_by_key(const struct message_end *ends, size_t count,
                            struct end_key (*key_of)(const void *self, const struct message_end *),
                            const void *self);

#endif
