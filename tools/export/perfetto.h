/* Exports timelines as one Perfetto trace. docs/export.md says what the trace holds. */
#ifndef PMTAP_EXPORT_PERFETTO_H
#define PMTAP_EXPORT_PERFETTO_H

#include "export/perfetto_budget.h"
#include "export/perfetto_messages.h"
#include "export/perfetto_shared.h"
#include "reader/timeline_axis.h"

#include <stdio.h>

struct perfetto_options {
    struct interval window;
    bool selects_steps;
    uint64_t first_step, last_step;
    bool has_max_slices;
    uint64_t max_slices; /* 0: no limit */
};

struct trace_plan {
    struct catalog *catalog;
    struct traffic *traffic;
    struct budget budget;
    struct shared_counters shared; /* of shared_run, in the pass that is under way */
    const struct run *shared_run;
    struct planned_process *processes;
    size_t process_count, linked_count;
    char *error; /* one sentence, after perfetto_plan has failed */
};

/* Reads the catalog's runs once, to decide what fits. Fails if the options select nothing. Free
 * the plan either way. Both functions add to the catalog's warnings. */
bool perfetto_plan(struct trace_plan *plan, struct catalog *catalog, const struct placement *places,
                   struct traffic *traffic, const struct perfetto_options *options);

/* Returns 0, or errno of the write that failed. */
int perfetto_write(struct trace_plan *plan, FILE *file);

void perfetto_free(struct trace_plan *plan);

#endif
