/* When a process was in I/O calls, and when it computed. docs/commands.md defines computing. */
#ifndef PMTAP_ANALYSIS_IO_TRACE_H
#define PMTAP_ANALYSIS_IO_TRACE_H

#include "analysis/regions/call_tree.h"
#include "analysis/team/notes.h"
#include "analysis/time/stretches.h"
#include "reader/recording.h"

struct io_trace {
    const struct recording *recording;
    struct stretches calls;
    struct stretches computing; /* only of a process with steps */
    struct stretches unseen;    /* outside the windows, or lost */
    struct traced_step {
        uint64_t number;
        struct stretch stretch;
    } * steps;
    size_t step_count;
    uint64_t missing_ns; /* in calls that the timeline lacks, where `unseen` does not say when */
    bool has_calls;      /* in its totals */
};

/* Reads the timeline only of a process that has I/O calls, or steps and the hook. */
struct io_trace io_trace_of(const struct recording *recording, const struct call_tree *tree,
                            struct notes *notes);
void io_trace_free(struct io_trace *trace);

#endif
