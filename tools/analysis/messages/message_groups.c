#include "analysis/messages/message_groups.h"

#include "reader/memory.h"

#include <stdlib.h>

struct groups groups_by_number(uint32_t *numbers, size_t item_count, size_t group_count)
{
    struct groups groups = {allocate(item_count, sizeof *groups.items),
                            allocate(group_count + 1, sizeof *groups.starts), group_count};
    for (size_t i = 0; i < item_count; i++)
        groups.starts[numbers[i]]++;
    for (size_t i = 0; i < group_count; i++)
        groups.starts[i + 1] += groups.starts[i];
    for (size_t i = item_count; i--;)
        groups.items[--groups.starts[numbers[i]]] = (uint32_t)i;
    free(numbers);
    return groups;
}

void groups_free(struct groups *groups)
{
    free(groups->items);
    free(groups->starts);
}

static uint64_t stir(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

uint64_t end_key_hash(struct end_key key)
{
    return stir(stir(stir(stir(stir(0, key.channel), key.tag), key.sequence), key.parties), 0);
}

static bool is_same_key(struct end_key a, struct end_key b)
{
    return a.channel == b.channel && a.tag == b.tag && a.sequence == b.sequence &&
           a.parties == b.parties;
}

struct groups groups_by_key(const struct message_end *ends, size_t count,
                            struct end_key (*key_of)(const void *self, const struct message_end *),
                            const void *self)
{
    size_t capacity = 1, group_count = 0;
    while (capacity < 2 * count)
        capacity *= 2;
    uint32_t *firsts = allocate(capacity, sizeof *firsts); /* each group's first end + 1 */
    uint32_t *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        struct end_key key = key_of(self, &ends[i]);
        size_t at = end_key_hash(key) & (capacity - 1);
        while (firsts[at] && !is_same_key(key, key_of(self, &ends[firsts[at] - 1])))
            at = (at + 1) & (capacity - 1);
        if (firsts[at]) {
            numbers[i] = numbers[firsts[at] - 1];
        } else {
            firsts[at] = (uint32_t)i + 1;
            numbers[i] = (uint32_t)group_count++;
        }
    }
    free(firsts);
    return groups_by_number(numbers, count, group_count);
}
