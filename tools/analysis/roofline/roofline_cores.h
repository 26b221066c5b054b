/* How many cores of a host work on a region, and so which ceilings it is under. */
#ifndef PMTAP_ANALYSIS_ROOFLINE_CORES_H
#define PMTAP_ANALYSIS_ROOFLINE_CORES_H

#include "analysis/survey.h"

/* A typical host of a run. */
struct host_use {
    double members;       /* alive at once, with those that a selection has left out */
    uint32_t cores;       /* that they may use; 0: unknown */
    uint32_t unseen_team; /* the cores that a member keeps busy, if more than have regions; or 0 */
    uint32_t task_clock;  /* the metric + 1, or 0 */
};

struct host_use host_use_of(const struct survey *survey);

/* Sets the point's sharers and cores, and how busy those were. With `is_of_team`, its rates may
 * hold the work of threads without regions. Returns why the cores are an estimate, or null. */
const char *find_cores(struct roofline_point *point, const struct survey *survey,
                       const struct host_use *host, const struct row *row,
                       const struct spread *spread, bool is_of_team);

#endif
