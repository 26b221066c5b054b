/* The walk over timelines that all formats of trace share. docs/commands.md has its tracks. */
#ifndef PMTAP_EXPORT_TRACE_H
#define PMTAP_EXPORT_TRACE_H

#include "export/trace_budget.h"
#include "export/trace_messages.h"
#include "export/trace_shared.h"
#include "export/trace_writer.h"
#include "reader/timeline_axis.h"

struct trace_options {
    struct interval window;
    bool selects_steps;
    uint64_t first_step, last_step;
    uint64_t max_slices; /* 0: no limit */
    bool weighs_baggage; /* arguments count towards that */
    bool draws_messages; /* false for a format that has its own way */
};

struct trace_plan {
    struct catalog *catalog;
    struct traffic *traffic;
    struct budget budget;
    struct shared_counters shared; /* of shared_run, in the pass that is under way */
    const struct run *shared_run;
    struct planned_process *processes;
    size_t process_count, linked_count;
    char *error; /* one sentence, after trace_plan_make has failed */
};

/* Reads the catalog's runs once, to decide what fits. Fails if the options select nothing. Free
 * the plan either way. Both functions add to the catalog's warnings. */
bool trace_plan_make(struct trace_plan *plan, struct catalog *catalog,
                     const struct placement *places, struct traffic *traffic,
                     const struct trace_options *options);

/* Processes are written in the order of their numbers, from 0. */
const struct recording *trace_recording(const struct trace_plan *plan, size_t number);

/* It stops early once the writer has failed. */
void trace_write(struct trace_plan *plan, struct writer *writer);

void trace_plan_free(struct trace_plan *plan);

#endif
