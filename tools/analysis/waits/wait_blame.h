/* Divides waiting among what the late process did for longer than the waiting one. */
#ifndef PMTAP_ANALYSIS_WAIT_BLAME_H
#define PMTAP_ANALYSIS_WAIT_BLAME_H

#include "analysis/waits/wait_activity.h"
#include "analysis/waits/waits.h"

/* One wait, as the waiting process tells the late one. */
struct claim {
    uint64_t met_ns, ready_ns, until_ns; /* they last met, the wait began, and it ended */
    uint32_t process, call;              /* the late ones */
    int32_t waiter;
    uint32_t waiter_path;
    uint64_t part_count;
    struct claim_part {
        uint64_t pursuit, ns; /* of the waiting thread, from met_ns to ready_ns */
    } parts[];
};

/* What one pursuit of a late rank cost one call path of a waiting rank. */
struct blame_cell {
    int32_t rank;
    uint32_t pursuit;
    int32_t waiter;
    uint32_t waiter_path;
    uint64_t ns, excess_ns;
};

static inline uint64_t part_of_ns(uint64_t ns, uint64_t part, uint64_t whole)
{
    return part < whole ? (uint64_t)(__extension__(unsigned __int128) ns * part / whole) : ns;
}

struct blaming {
    int32_t rank;
    struct activity activity; /* of the late process */
    uint64_t *excess;         /* by column */
    struct blame_cell *cells;
    size_t cell_count;
    struct map pairs, cells_by_pair;
};

void blaming_start(struct blaming *blaming, const struct spool *activities, uint32_t process,
                   int32_t rank);
void blaming_add(struct blaming *blaming, const struct claim *claim);

/* Adds the cells to a bin, by pursuit and waiter, and frees the rest. */
void blaming_finish(struct blaming *blaming, struct spool *cells, size_t bin);

#endif
