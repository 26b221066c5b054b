/* Binds aclprof, CANN's profiler, which writes what it counts to a directory. */
#ifndef PMTAP_ASCEND_ACLPROF_H
#define PMTAP_ASCEND_ACLPROF_H

#include "problem.h"

struct counter_group {
    const char *name, *help; /* a list ends with a null name */
    uint32_t code;
};

extern const struct counter_group counter_groups[];

bool aclprof_load(struct problem *problem);

/* `devices` has a bit for each index of the runtime. After a failure, nothing needs stopping. */
bool aclprof_start(const char *directory, uint64_t devices, const struct counter_group *group,
                   struct problem *problem);
bool aclprof_stop(struct problem *problem);

#endif
