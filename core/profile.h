/* Turns all of an arena but its timeline into a profile chunk. Threads may be recording. */
#ifndef PMTAP_PROFILE_H
#define PMTAP_PROFILE_H

#include "arena.h"

struct pmtap_profile_facts {
    enum pmtap_ending ending;
    uint64_t end_ticks, file_length;
};

/* Enough for any profile of this arena and one more chunk header. */
size_t pmtap_profile_bound(const struct pmtap_arena *arena);

/* Returns the length of the sealed chunk. */
size_t pmtap_profile_encode(const struct pmtap_arena *arena,
                            const struct pmtap_profile_facts *facts, uint8_t *out);

/* A consistent copy of a node's changing fields. */
struct pmtap_node_reading {
    uint64_t edges, total, origin;
    uint64_t details[5]; /* the union's */
    uint64_t columns[PMTAP_COLUMN_LIMIT];
    uint8_t showing;
};
void pmtap_node_read(const struct pmtap_arena *arena, const struct pmtap_node *node,
                     struct pmtap_node_reading *reading);

#endif
