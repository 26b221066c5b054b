/* One thread's data, and its work in batches that are short against a trial. */
#ifndef PMTAP_CEILINGS_WORKLOAD_H
#define PMTAP_CEILINGS_WORKLOAD_H

#include "ceilings/kernels.h"
#include "ceilings/plan.h"

struct workload {
    const struct kernels *kernels;
    const struct seat *seat;
    void *mapping;
    size_t mapped_bytes;
    char *vectors[2], *sums;
    char *data[CEILING_KINDS];
    size_t done[CEILING_KINDS]; /* bytes of the current pass */
};

/* Touches no page. Returns 0 or an errno value. Unmap it either way. */
int workload_map(struct workload *workload, const struct kernels *kernels, const struct seat *seat);
void workload_unmap(struct workload *workload);

/* On the thread that will use it, so that the pages are on its NUMA node. */
void workload_fill(struct workload *workload);

/* Returns the operations done, or the bytes loaded and stored. */
uint64_t workload_batch(struct workload *workload, enum ceiling kind, enum pattern pattern);

#endif
