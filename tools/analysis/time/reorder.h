/* Hands over events in order of time, from a source that can repeat them in any fixed order.
 *
 * Memory is bounded. If all fit, the source runs once. Otherwise each run learns how early the
 * events still to come can be, so that the next one can hand them over as it goes: two runs do
 * unless more than `limit` events are out of order. */
#ifndef PMTAP_ANALYSIS_REORDER_H
#define PMTAP_ANALYSIS_REORDER_H

#include <stddef.h>
#include <stdint.h>

struct moment {
    uint64_t ns;
    uint64_t serial; /* set by reorder_add; it orders those of one time */
    uint16_t kind, device;
    uint32_t position;
    union {
        double level;
        struct {
            uint64_t number, begin_ns;
        } step;
    };
};

struct reorder;

struct reorder_client {
    void *self;
    void (*produce)(void *self, struct reorder *reorder); /* calls reorder_add for every event */
    void (*consume)(void *self, const struct moment *moment);
    size_t limit; /* of the events held at once; at least 2 */
};

void reorder_run(const struct reorder_client *client);
void reorder_add(struct reorder *reorder, struct moment moment);

#endif
