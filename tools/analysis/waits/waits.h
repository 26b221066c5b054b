/* How long calls waited for a late partner, and what that partner was doing instead. */
#ifndef PMTAP_ANALYSIS_WAITS_H
#define PMTAP_ANALYSIS_WAITS_H

#include "analysis/messages/messages.h"

enum wait_kind { WAIT_SENDER, WAIT_RECEIVER, WAIT_MEMBER, WAIT_ROOT, WAIT_KINDS };

/* The calls of one path on one rank. A call with several partners waits once, for the last. */
struct wait {
    int32_t rank;
    uint32_t path; /* of the call itself; its parent is the calling region */
    uint64_t calls, ns;
    uint64_t ns_by_kind[WAIT_KINDS];
    uint64_t polled_ns; /* the part of `ns` that went by in vain polls before those calls */
};

/* Waiting that one path of one rank caused. A wait is divided among the paths in which the late
 * rank spent more time than the waiting one, since the two last met. Times are without children.
 * What falls on the late rank's own waiting goes on to the causes of that, in proportion. */
struct blame {
    int32_t rank;
    uint32_t path;      /* a region, a call, or WHOLE_PROCESS for outside regions */
    bool is_inherited;  /* it was itself waiting, in the call `path`, and the trail ends there */
    uint64_t ns;        /* summed over the waiting ranks */
    uint64_t passed_ns; /* the part of `ns` that came through other ranks' waiting */
    uint32_t waiters;   /* how many ranks waited for it directly */

    int32_t waiter;       /* the one that waited longest for it */
    uint64_t waiter_ns;   /* how long */
    uint64_t excess_ns;   /* how much longer than that one it was in `path`, before those waits */
    uint32_t waiter_path; /* the call in which that one waited most */
};

struct waits {
    struct wait *waits;   /* by rank */
    struct blame *blames; /* the causes, largest first; then the inherited, likewise */
    size_t wait_count, blame_count;
    uint64_t ns, inherited_ns; /* of the waits, and but for rounding of the blames; and a part */
};

/* Together. Only the leader gets the result, with paths in `dictionary`, which others may leave
 * null. */
void waits_find(struct waits *waits, const struct messages *messages,
                struct dictionary *dictionary);
void waits_free(struct waits *waits);

#endif
