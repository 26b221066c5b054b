/* Inputs that a call may or may not have, since that is up to the library. They are settled by what
 * like calls were seen to do: those of one name, within hosts or between them.
 *
 * A size is eager if a send as large ended before its receive was posted. Otherwise it is
 * rendezvous if it is large, or if a send as small was seen to wait for its receiver. The same rule
 * decides whether the other members of a rooted collective or a scan wait too. */
#ifndef PMTAP_REPLAY_GUESSES_H
#define PMTAP_REPLAY_GUESSES_H

#include "replay/graph.h"

enum guess_kind {
    GUESS_RENDEZVOUS, /* the call waits until its partner starts */
    GUESS_PROGRESS    /* the data move only while the partner is in the call that completes them */
};

/* What makes calls alike. */
struct likeness {
    enum guess_kind kind;
    uint32_t name; /* of the call that starts the message */
    bool is_remote;
    uint64_t bytes;
};

/* A zeroed one is empty. */
struct guesses {
    struct guess *items;
    struct protocol *protocols;
    size_t count, protocol_count;
    struct map protocols_by_likeness;
};

/* `start` is an earlier call that the transfer then needs as well, or NO_SLICE. */
void guesses_add(struct guesses *guesses, struct likeness like, uint32_t slice, uint32_t input,
                 uint32_t start);

/* Such a call ended before that input came. */
void guesses_refute(struct guesses *guesses, struct likeness like);

/* Adds those that hold to a graph that has all its other inputs, and frees them. */
void guesses_settle(struct guesses *guesses, struct graph *graph);

#endif
