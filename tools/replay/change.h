/* What the user would change, applied to a graph's costs. */
#ifndef PMTAP_REPLAY_CHANGE_H
#define PMTAP_REPLAY_CHANGE_H

#include "reader/catalog.h"
#include "replay/graph.h"

/* In the order in which they are applied. */
enum change_kind { CHANGE_BALANCE, CHANGE_SCALE, CHANGE_NETWORK, CHANGE_KINDS };

struct change {
    enum change_kind kind;
    const char *region; /* a name, or the last names of a path; null for the network */
    const char *ranks;  /* a valid rank list, or null for all */
    double factor;
};

/* Returns null, or why it cannot be done: a printable sentence, which the caller frees. */
char *change_apply(struct graph *graph, const struct change *change, const struct run *run,
                   struct lines *warnings);

#endif
