/* Moves an arena's contents to an output. One thread at a time uses a drain: in the process, or in
 * the command after the process has died. A block is freed only once it is written. */
#ifndef PMTAP_DRAIN_H
#define PMTAP_DRAIN_H

#include "output.h"
#include "profile.h"

#define PMTAP_BATCH_BLOCKS 64

struct pmtap_drain {
    const struct pmtap_arena *arena;
    struct pmtap_output output;
    uint8_t *scratch;        /* pmtap_drain_scratch_size bytes */
    uint64_t timeline_limit; /* on the file's length */

    /* Once set, the timeline in this output has ended. Blocks wait until they are discarded. */
    int timeline_error;
    uint64_t latest_ticks; /* of any record */
    bool owes_clock;

    /* Chunks that are encoded and not yet written. */
    size_t batch_length;
    uint32_t batch_count;
    uint64_t batch_regions, batch_others;
    struct {
        uint32_t index, words;
        bool is_sealed;
    } batch[PMTAP_BATCH_BLOCKS];
};

enum {
    PMTAP_DRAIN_OPEN_BLOCKS = 1, /* also what threads have written into their current blocks */
    PMTAP_DRAIN_DISCARD = 2      /* count the records as lost instead of writing them */
};

size_t pmtap_drain_scratch_size(const struct pmtap_arena *arena);

void pmtap_drain_timeline(struct pmtap_drain *drain, unsigned flags);

/* Forgets whatever was encoded and not written, so that it is drained again. */
void pmtap_drain_rewind(struct pmtap_drain *drain);

/* Returns 0 or an errno value. */
int pmtap_drain_profile(struct pmtap_drain *drain, enum pmtap_ending ending, uint64_t end_ticks);

#endif
