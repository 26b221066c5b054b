/* Decides once, by trial, how every thread will count the events. */
#ifndef PMTAP_CPU_PLAN_H
#define PMTAP_CPU_PLAN_H

#include "counter.h"

#include <errno.h>

/* A reading is an array of words: these, then each group's as read() lays them out. */
enum { WORD_CPU_TIME, WORD_FAULTS, WORD_MINOR_FAULTS, WORD_MAJOR_FAULTS, WORD_FIRST_GROUP };
enum { MAX_WORDS = WORD_FIRST_GROUP + MAX_EVENTS * (WORD_FIRST_COUNT + 2) };

struct group {
    uint8_t first, count; /* its members in `codes` */
    uint8_t word;
    uint8_t adds_to; /* for a copy on another kind of core, the original's word; else 0 */
    bool has_hardware, has_software;
};

struct plan {
    unsigned group_count, code_count;
    bool reads_cpu_time, reads_usage, is_hybrid;
    struct group groups[MAX_EVENTS];
    struct event_code codes[MAX_EVENTS];
    /* For each event that counts: its word, and its group or null. */
    struct source {
        uint8_t word;
        const struct group *group;
    } sources[MAX_EVENTS];
};

/* A group can open and still never be scheduled, as when the NMI watchdog holds a counter. */
struct trial {
    int error;
    bool ran;
};

struct trial pmtap_cpu_try_group(const struct event_code *codes, unsigned count);

static inline bool means_no_such_event(int error)
{
    return error == ENOENT || error == ENODEV || error == EOPNOTSUPP;
}

/* `plan` starts zeroed. Gives each event that cannot count a status and a reason. */
void pmtap_cpu_make_plan(struct event_list *list, struct plan *plan);

#endif
