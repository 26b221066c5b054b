/* The way into and out of the recorder, for every call but those on the fast path. In between, the
 * thread's slot is the caller's alone, and errno and the floating-point flags may change. */
#ifndef PMTAP_CALL_H
#define PMTAP_CALL_H

#include "recorder.h"

enum {
    PMTAP_CALL_STARTS = 1,     /* start recording if that is asked for */
    PMTAP_CALL_WANTS_SLOT = 2, /* give the thread a slot if it has none */
    PMTAP_CALL_NEEDS_SLOT = 4, /* the same, and count the call as lost if there is none */
    PMTAP_CALL_BY_BACKEND = 8,
    PMTAP_CALL_RECORDS = PMTAP_CALL_STARTS | PMTAP_CALL_NEEDS_SLOT
};

struct pmtap_call {
    struct pmtap_thread *thread; /* may be null without PMTAP_CALL_NEEDS_SLOT */
    uint64_t epoch, saved_floats;
    int saved_errno;
    bool is_nested;
};

/* Only a call that was let in is left. */
bool pmtap_call_enter(struct pmtap_call *call, unsigned flags);
void pmtap_call_leave(const struct pmtap_call *call);

/* The id of a caller's name, or 0 for a null one. Counts that, and a name that had to be cut. */
pmtap_id pmtap_call_name(const struct pmtap_call *call, const char *text, size_t length);

/* Whether a call from here would interrupt another on this thread. */
static inline bool pmtap_is_inside_call(void)
{
    uint64_t epoch = pmtap_load(&pmtap_local.epoch);
    return epoch == PMTAP_EPOCH_BUSY || epoch == PMTAP_EPOCH_CALLBACK;
}

#endif
