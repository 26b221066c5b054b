/* The chain of slices that decides how long a run takes, summed by rank and region. */
#ifndef PMTAP_REPLAY_CRITICAL_PATH_H
#define PMTAP_REPLAY_CRITICAL_PATH_H

#include "replay/graph.h"

enum version { AS_MEASURED, AS_PREDICTED, VERSIONS };

/* All that one rank does in one region while it is on the path. */
struct leg {
    int32_t rank;
    uint32_t path;
    enum slice_kind kind;
    uint64_t ns[VERSIONS];
};

/* A zeroed one is empty. In each version, the legs add up to the length. */
struct critical_path {
    struct leg *legs;
    size_t count;
    uint64_t length[VERSIONS];
    struct map positions;
};

/* Follows the graph's latest replay back from its finish. */
void critical_path_trace(struct critical_path *path, const struct graph *graph,
                         enum version version);

/* The leg with the same rank, path and kind, which is made if there is none. */
struct leg *critical_path_at(struct critical_path *path, struct leg like);

/* How much of it is not on the timeline. */
uint64_t critical_path_hidden(const struct critical_path *path, enum version version);

/* A copy, which the caller frees, with the longest in that version first. */
struct leg *critical_path_sorted(const struct critical_path *path, enum version version);

void critical_path_free(struct critical_path *path);

#endif
