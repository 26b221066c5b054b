/* Where the processes of a run were on their machines, and where their devices were. */
#ifndef PMTAP_ANALYSIS_PLACEMENT_H
#define PMTAP_ANALYSIS_PLACEMENT_H

#include "analysis/placement/bindings.h"
#include "analysis/placement/machines.h"
#include "analysis/process.h"

struct placed_device {
    uint32_t name, pci; /* in the placement's texts */
    bool ran_work;

    /* After placement_settle. */
    const struct accelerator *accelerator; /* null if the machine has none at that address */
    bool is_used;                          /* it ran work or, untraced, was the only one visible */
    bool is_far;                           /* used, from other packages than its nearest */
};

struct placed_process {
    struct member member;
    uint32_t pid, host;
    bool is_helper;
    struct bindings bindings;
    struct placed_device *devices;
    size_t device_count;
};

/* Threads that wanted more cores than their bindings gave them. */
struct crowd {
    uint32_t host, cpus;
    bool has_enough_cpus; /* but they are hyperthreads of too few cores */
    uint32_t unused_cores;
    double share; /* of the run's time on that host */
    struct crowded {
        uint32_t process, tid; /* a position in the placement */
    } * threads;               /* at a typical moment, by process */
    size_t count;
};

struct run_placement {
    struct machines machines;
    struct names hosts, texts;
    struct map machine_of_host;
    struct cpu_sets sets;
    struct placed_process *processes; /* those with bindings, in the run's order */
    size_t count;
    bool is_traced;

    struct crowd *crowds; /* after placement_settle */
    size_t crowd_count;
};

void placement_add(struct run_placement *placement, const struct process *process,
                   const struct recording *recording, struct member member);

/* Unless `has_all_ranks`, no core is taken to be unused. */
void placement_settle(struct run_placement *placement, bool has_all_ranks);
void placement_free(struct run_placement *placement);

/* Null if no process of the host recorded it. */
const struct machine *placement_machine(const struct run_placement *placement, uint32_t host);

bool placed_is_bound(const struct run_placement *placement, const struct placed_process *process);

/* Members in the run's order. The caller frees the items. */
struct roster {
    struct member *items;
    size_t count;
};

/* Leaves out one that was the last to be added. */
void roster_add(struct roster *roster, struct member member);
struct roster crowd_roster(const struct run_placement *placement, const struct crowd *crowd);

#endif
