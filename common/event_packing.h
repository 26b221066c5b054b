/* Shares out up to 32 events among sets that each fit the counters. Only trials tell what fits: an
 * event may take two counters or a certain one, and the NMI watchdog may hold another. */
#ifndef PMTAP_COMMON_EVENT_PACKING_H
#define PMTAP_COMMON_EVENT_PACKING_H

#include <stdbool.h>
#include <stdint.h>

enum { PACKING_LIMIT = 32 };

/* In each mask, bit N stands for the caller's event N. */
struct packing {
    uint32_t events;         /* those to place; each can count alone */
    const uint32_t *bundles; /* each formula's inputs, to be counted at the same time */
    unsigned bundle_count;
    unsigned spare_copies; /* how often an event may be put in a further set */
    bool (*fits)(const void *context, uint32_t set);
    const void *context;

    /* The result, which starts zeroed. */
    unsigned set_count;
    uint32_t sets[PACKING_LIMIT], placed;
};

/* Each bundle that fits the counters is whole in some set, while there are spare copies. The number
 * of events and spare copies must not exceed PACKING_LIMIT. */
void pack_events(struct packing *packing);

#endif
