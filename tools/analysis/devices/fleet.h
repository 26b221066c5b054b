/* The devices of a run, each once however many processes share it, and the work that ran on them.
 */
#ifndef PMTAP_ANALYSIS_FLEET_H
#define PMTAP_ANALYSIS_FLEET_H

#include "analysis/process.h"

struct fleet_device {
    struct device device; /* whole after fleet_settle, but for its steps and charge */
    uint32_t host;        /* in the run's names */
    bool has_namesake;    /* on its host */
    struct member *members;
    size_t member_count;

    /* Until then: the device as each process saw it, and when that process lived. */
    struct device_list views;
    struct stretch *lives;
};

/* Sums over `count` pairs of a process and a device. */
struct fleet_step {
    uint64_t step, count;
    struct split sum;
};

struct fleet {
    struct fleet_device *devices;
    size_t count;
    size_t loaded;                      /* those on which work was traced */
    struct reading energy;              /* of all of them */
    struct reading unattributed_energy; /* of the processes whose regions have energy */

    struct work_table work;
    uint32_t working_members; /* those that have any */
    long double traced_ns;    /* summed over them; NaN if unknown */
    bool has_windows;
    const char *doubt;
    uint32_t unfinished; /* processes that traced work and have not ended cleanly */
    uint64_t lost_launches;

    struct fleet_step all_steps, *steps; /* in order, and only the earliest */
    size_t step_count;
    struct fleet_step usual_steps; /* all but step 0, which holds the start-up, if there are any */
    uint64_t most_steps;           /* that one process has split */
    struct step_split slowest;
    struct member slowest_at;
    struct reading step_standing; /* the worst of those that have steps; else why none has */

    struct names keys;
    struct map steps_by_number;
    struct member latest; /* of the working members */
    long double latest_traced_ns;
    uint64_t processes;
};

/* The processes of a member come in a row. */
void fleet_add(struct fleet *fleet, const struct process *process, struct text host,
               struct member member);
void fleet_settle(struct fleet *fleet);

/* Whether a mean over devices takes this one: not if work was traced, but none on it. */
bool fleet_is_in_use(const struct fleet *fleet, const struct fleet_device *shared);
void fleet_free(struct fleet *fleet);

#endif
