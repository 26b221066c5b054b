/* Surrounds each call into the plugin with the checks that apply to all callbacks. */
#ifndef PMTAP_CHECK_CALL_H
#define PMTAP_CHECK_CALL_H

#include "check/manners.h"

struct call {
    enum callback callback;
    bool is_observed;
    uint64_t began_ns;
    struct manners manners;
};

void call_enter(struct call *call, enum callback callback);
void call_leave(const struct call *call);

#define CALL(callback, statement)     \
    do {                              \
        struct call call_;            \
        call_enter(&call_, callback); \
        statement;                    \
        call_leave(&call_);           \
    } while (0)

/* What the calling thread is in. */
enum callback call_current(void);

/* While calls overlap, a change to the process cannot be traced to one of them. */
void calls_overlap(bool is_so);

/* First thing in a forked child, which must not share its lane or its stdout. */
void calls_part_from_parent(void);

/* Notes the callback in which this process crashes or exits. */
void calls_watch_for_death(void);

void calls_judge_speed(void);

#endif
