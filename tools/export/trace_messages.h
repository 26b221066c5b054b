/* Aligns the clocks of runs that have messages, and draws each message as an arrow.
 *
 * The viewer draws from the end of one slice to the start of another, which is backwards for a
 * receiver that waited. So an arrow joins two instants: one where the sending call begins, and one
 * where the receiving call ends. */
#ifndef PMTAP_EXPORT_TRACE_MESSAGES_H
#define PMTAP_EXPORT_TRACE_MESSAGES_H

#include "analysis/messages/messages.h"
#include "export/trace_budget.h"
#include "reader/timeline_axis.h"

struct arrow_end;

struct traffic_run {
    struct alignment alignment; /* first, so that it stands for the whole */
    struct run run;
    struct messages messages;
    uint64_t start; /* of its first process, on the axis */
};

struct traffic {
    struct traffic_run *runs;
    size_t run_count;
    struct traffic_process {
        const struct traffic_run *run; /* null: it has no messages */
        uint32_t position;             /* in that run */
        struct interval window;        /* that the trace shows of it */
        struct arrow_end *ends;
        size_t end_count;
    } * processes; /* indexed as catalog->recordings */
    const struct catalog *catalog;
    struct takings arrows;
};

/* Before ranks are chosen: matches the runs' messages, and moves `places` to the aligned clocks,
 * which last as long as the traffic. Adds to the catalog's warnings. */
void traffic_open(struct traffic *traffic, struct catalog *catalog, struct placement *places);
void traffic_free(struct traffic *traffic);

/* Once every process has its window: before the budget is settled, and again after. */
void traffic_offer(struct traffic *traffic, struct budget *budget);

/* The ends of one process that are not written yet. */
struct arrows {
    struct traffic_process *process;
    struct trace trace;
    struct map by_thread; /* the first end + 1 */
};

struct arrows arrows_of(const struct traffic *traffic, const struct recording *recording);
void arrows_free(struct arrows *arrows);

struct conversion;

/* After all of the thread's regions. */
void write_arrows(struct conversion *conversion, const struct timeline_thread *thread);

#endif
