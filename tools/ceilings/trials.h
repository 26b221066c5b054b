/* Times a plan: pinned threads work through short trials together, and the best one counts. */
#ifndef PMTAP_CEILINGS_TRIALS_H
#define PMTAP_CEILINGS_TRIALS_H

#include "ceilings/kernels.h"
#include "ceilings/plan.h"

struct peak {
    double rate;               /* 0: the plan leaves it out */
    double on_cpu;             /* the part of that trial for which the threads ran, from 0 to 1 */
    double patterns[PATTERNS]; /* the best rate of each, for a bandwidth */
};

/* Takes about `time_ns`. Returns null, or an error that the caller frees. */
char *trials_run(const struct plan *plan, const struct kernels *kernels, uint64_t time_ns,
                 struct peak peaks[CEILING_KINDS]);

#endif
