/* Goes through a run one process at a time, and keeps only what is summed over them. */
#ifndef PMTAP_ANALYSIS_SURVEY_H
#define PMTAP_ANALYSIS_SURVEY_H

#include "analysis/devices/energy_sharing.h"
#include "analysis/devices/fleet.h"
#include "analysis/devices/imports.h"
#include "analysis/io/io_steps.h"
#include "analysis/messages/communication.h"
#include "analysis/nodes/nodes.h"
#include "analysis/placement/placement.h"
#include "analysis/regions/comparison.h"
#include "analysis/roofline/roofline.h"
#include "analysis/sampling/sampling.h"
#include "analysis/team/notes.h"
#include "analysis/uncounted_threads.h"

/* The members that have a thread whose open regions end in `path`. */
struct stack_group {
    uint32_t path; /* WHOLE_PROCESS: those with no open region at all */
    struct member *members;
    size_t count;
    uint64_t threads, shortest_ns, longest_ns;
    uint32_t latest_member; /* counted from 1, so that its other threads do not add it again */
};

/* Counts by name, in order of arrival. */
struct census {
    struct names names;
    uint64_t *counts;
};

struct survey {
    const struct run *run;
    unsigned wanted;
    struct dictionary dictionary;
    struct lines warnings; /* whole once survey_next has returned false */
    struct lines remarks;  /* notes, and what the processes warned of, likewise */

    /* The current process, after survey_next has returned true. */
    struct recording *recording;
    struct process process;

    uint32_t processes, members, ranks, ended[ENDED_KINDS];
    uint64_t most_threads, wall_ns, dropped;
    struct names hosts;
    struct comparison tree, flat;
    struct series_table series;
    struct step_times steps; /* the median is that of the members' medians */
    struct member slowest_step_at;
    struct own_cost cost; /* of the longest process */
    struct stack_group *stacks;
    size_t stack_count;
    struct fleet fleet;
    struct run_placement placement;
    struct nodes nodes;
    struct uncounted uncounted;
    struct import_summary imports;
    struct sampling sampling;
    struct io_files files;
    struct io_steps io_steps;           /* with WANT_IO_STEPS */
    struct communication communication; /* with WANT_WAITING */
    struct roofline roofline;           /* after roofline_find */

    /* On the way to the fields above. */
    size_t next;
    bool has_stage;     /* of the progress bar */
    struct notes notes; /* from the member that has read the next recordings */
    struct sharing sharing;
    struct profile profile;
    struct member member;
    struct totals member_tree, member_flat;
    bool member_has_stack;
    uint64_t *step_medians;
    size_t step_median_count;
    struct map stacks_by_path;
    uint64_t losses[PMTAP_LOSS_KINDS], unknown_losses;
    uint32_t repeated_ranks;
    struct census unfinished, messages;
};

/* `root` is as in a dictionary, and `wanted` as for process_analyse. */
void survey_start(struct survey *survey, const struct run *run, const char *root, unsigned wanted);
bool survey_next(struct survey *survey);

/* Whether no process was recorded by pmtap itself. */
static inline bool survey_is_imported(const struct survey *survey)
{
    return survey->imports.standalone && survey->imports.standalone == survey->processes;
}

/* Goes through the rest. */
void survey_finish(struct survey *survey);
void survey_free(struct survey *survey);

/* A process's losses, with the time spent waiting for the buffer in ns. */
void losses_of(const struct profile *profile, uint64_t losses[PMTAP_LOSS_KINDS]);

void census_add(struct census *census, struct text name, uint64_t count);
void census_free(struct census *census);

#endif
