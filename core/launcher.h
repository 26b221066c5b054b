/* What a job's launcher says in the environment. */
#ifndef PMTAP_LAUNCHER_H
#define PMTAP_LAUNCHER_H

#include <stdint.h>

struct pmtap_launch {
    uint64_t rank; /* + 1 in the low half and the size in the high one; 0: no launcher */
    char id[256];  /* of the job step; may be empty */
};

void pmtap_launch_find(struct pmtap_launch *launch);

#endif
