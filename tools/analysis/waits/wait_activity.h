/* How the threads of a process spent any stretch of time, by call path and waiting. */
#ifndef PMTAP_ANALYSIS_WAIT_ACTIVITY_H
#define PMTAP_ANALYSIS_WAIT_ACTIVITY_H

#include "analysis/messages/message_spool.h"
#include "analysis/messages/message_trace.h"

/* What a thread is doing: a path, and in the lowest bit whether it waits there. */
static inline uint32_t pursuit_of(uint32_t path, bool is_waiting)
{
    return path << 1 | is_waiting;
}

static inline uint32_t pursuit_path(uint32_t pursuit)
{
    return pursuit >> 1;
}

static inline bool pursuit_is_waiting(uint32_t pursuit)
{
    return pursuit & 1;
}

struct activity {
    /* As in the trace, but their edges are steps. */
    struct trace trace;
    struct activity_step {
        uint64_t ns;
        uint64_t column; /* of its pursuit */
    } * steps;
    uint32_t *pursuits; /* by column */
    size_t step_count, column_count;
    struct map columns; /* by pursuit, + 1 */

    /* A row for every `stride` steps, with each column's time before it. */
    uint64_t *sums;
    size_t stride;

    /* After activity_measure: the time by column, and the columns that have some. */
    uint64_t *times;
    uint32_t *touched;
    size_t touched_count;
};

/* Each call of the trace waited from its polling until `waited_until`, if that is later. */
void activity_init(struct activity *activity, const struct trace *trace,
                   const uint64_t *waited_until);
void activity_store(const struct activity *activity, struct spool *spool, size_t bin);
void activity_load(struct activity *activity, const struct spool *spool, size_t bin);
void activity_free(struct activity *activity);

/* On the thread of `call`, or on the first. Time before the process began is outside regions. */
void activity_measure(struct activity *activity, uint32_t call, uint64_t begin_ns, uint64_t end_ns);

#endif
