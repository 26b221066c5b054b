/* Where the threads of one process could run, and how busy they were, over its life. */
#ifndef PMTAP_ANALYSIS_BINDINGS_H
#define PMTAP_ANALYSIS_BINDINGS_H

#include "analysis/time/cover.h"
#include "cpu_mask.h"
#include "reader/profile.h"

enum { FULL_LOAD = 100 };

/* Numbers distinct sets of CPUs from 1. */
struct cpu_sets {
    struct names texts;
    struct cpu_mask *masks;
};

uint32_t cpu_sets_add(struct cpu_sets *sets, const struct cpu_mask *mask);
void cpu_sets_free(struct cpu_sets *sets);

/* Valid until the next set is added. */
static inline const struct cpu_mask *cpu_set(const struct cpu_sets *sets, uint32_t number)
{
    return &sets->masks[number - 1];
}

/* A stretch in which nothing changed for a thread. */
struct spell {
    struct stretch stretch;
    uint32_t tid, cpus;
    uint32_t load;     /* the percentage of it in which the thread ran or waited for a CPU */
    uint32_t previous; /* the position + 1 of the thread's spell before, or 0 */
    bool is_last;      /* of its thread */
};

struct bindings {
    struct spell *spells; /* in order of their recording */
    size_t count;
    size_t threads;
    uint32_t cpus; /* of the process: where its threads could run in the end; 0 without spells */
};

struct bindings bindings_of(const struct profile *profile, struct cpu_sets *sets);

#endif
