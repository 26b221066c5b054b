/* The communicators of an archive. A recording names a communicator only by a hash, so its members
 * are those in the trace that were seen to use it, in the order that its collectives show. */
#ifndef PMTAP_EXPORT_OTF2_COMMUNICATORS_H
#define PMTAP_EXPORT_OTF2_COMMUNICATORS_H

#include "export/otf2/locations.h"

#define NOT_IN_TRACE UINT32_MAX

/* Start with `tree` and `traffic` set and the rest zero. */
struct communicators {
    struct system_tree *tree;
    const struct traffic *traffic;
    struct communicator {
        struct communicator_member *members;
        size_t count;
        bool is_world;
        uint32_t reference; /* + 1, once an event has it */
    } * items;
    size_t count;
    struct map *by_channel; /* for each run: the position + 1 */
    struct map ranks;       /* by communicator and process: the rank in it + 1 */
    uint32_t *used;         /* by reference */
    size_t used_count;
};

void communicators_find(struct communicators *all);

/* The tree's number for a process of a run, or NOT_IN_TRACE. */
uint32_t process_in_tree(const struct communicators *all, const struct traffic_run *run,
                         uint32_t position);

/* A position in `items`, for a channel that a match has. */
uint32_t communicator_of(const struct communicators *all, const struct traffic_run *run,
                         uint64_t channel);

/* OTF2_UNDEFINED_UINT32 if it is no member. */
uint32_t communicator_rank(const struct communicators *all, uint32_t communicator,
                           uint32_t process);

OTF2_CommRef communicator_use(struct communicators *all, uint32_t communicator);

/* After the locations are defined. Frees them all. */
void communicators_define(struct communicators *all);

#endif
