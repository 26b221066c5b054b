/* Decides once, by trial, how every thread will count the events. */
#ifndef PMTAP_CPU_PLAN_H
#define PMTAP_CPU_PLAN_H

#include "counter.h"

/* A reading is an array of words: these, then each batch's as read() lays them out. */
enum {
    WORD_CPU_TIME,
    WORD_FAULTS,
    WORD_MINOR_FAULTS,
    WORD_MAJOR_FAULTS,
    WORD_ALL_TURNS, /* the time for which any of the batches that take turns was enabled */
    WORD_FIRST_BATCH
};
enum { MAX_WORDS = WORD_FIRST_BATCH + MAX_EVENTS * (WORD_FIRST_COUNT + 2) };

/* Events that count at the same time: what perf_event calls a group. */
struct batch {
    uint8_t first, count; /* its members in `codes`: hardware, then software, in the list's order */
    uint8_t word;
    uint8_t adds_to; /* for a copy on another kind of core, the original's word; else 0 */
    uint8_t turn;    /* from 1, if it counts only in some steps; else 0 */
    bool has_hardware, has_software;
    event_set events; /* none in a copy */
};

struct plan {
    enum heirs heirs; /* NO_HEIRS unless the scope is the process */
    bool turns_by_step;

    unsigned batch_count, code_count, turn_count;
    bool reads_cpu_time, reads_usage, is_hybrid;
    struct batch batches[MAX_EVENTS];
    struct event_code codes[MAX_EVENTS];
    /* For each event that counts: its word, and the first batch that has it or null. */
    struct source {
        uint8_t word;
        const struct batch *batch;
    } sources[MAX_EVENTS];
};

static inline unsigned word_count(const struct plan *plan)
{
    const struct batch *end = &plan->batches[plan->batch_count];
    return plan->batch_count ? end[-1].word + group_words(end[-1].count) : WORD_FIRST_BATCH;
}

/* `plan` starts zeroed, but for its first two members. Gives each event that cannot count a status
 * and a reason. */
void pmtap_cpu_make_plan(const pmtap_host *host, struct event_list *list, struct plan *plan);

#endif
