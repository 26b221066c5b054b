/* How near regions, kernels and devices come to the peaks of arithmetic and of memory.
 * docs/commands.md describes it. */
#ifndef PMTAP_ANALYSIS_ROOFLINE_H
#define PMTAP_ANALYSIS_ROOFLINE_H

#include "analysis/devices/fleet.h"
#include "analysis/roofline/ceilings.h"

/* A kernel that only reads can beat a measured ceiling by a little, but not reach this. */
#define ABOVE_ROOF_PERCENT 115

enum roofline_subject { SUBJECT_REGION, SUBJECT_KERNEL, SUBJECT_DEVICE };

/* A percentage of some unit's peak. */
struct unit_load {
    struct reading percent;
    struct text name;
};

/* Arithmetic, or memory. Rates are those of one member, or of one device. */
struct roofline_side {
    struct reading rate, peak;
    struct text roof;         /* whose peak that is, such as "FP64" or "L2" */
    struct unit_load busiest; /* of the roof and the units whose load a group gives */
};

enum roofline_bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY };

struct roofline_point {
    enum roofline_subject subject;
    uint32_t path;
    const struct work *kernel;
    const struct fleet_device *device;
    bool is_on_device;
    bool is_sum; /* of the regions below it, for the most part */
    double time_ns;

    struct text work_unit; /* "FLOP", or what else a group's rate counts */
    struct roofline_side compute, memory;
    struct reading intensity, attainable;
    struct unit_load idlest; /* of the loads that are of neither side, such as occupancy */
    enum roofline_bound bound;

    /* On a CPU: so many members of a host keep so many cores busy, and share their ceilings. */
    uint32_t sharers, cores;
    bool is_in_cache;
};

struct roofline {
    struct roofline_point *points; /* by subject, a CPU's first, and then the longest first */
    size_t count;
    bool is_flat;
    const struct ceilings *ceilings; /* or null */
    bool lacks_ceilings;             /* some region on a CPU has a rate to set against them */
};

struct survey;

/* Fills in the roofline of a finished survey, which needs its tree, and may add to its warnings.
 * The shelf must outlive it. */
void roofline_find(struct survey *survey, const struct ceilings_shelf *shelf, bool is_flat);

/* One member's part of a CPU's ceiling. */
struct reading roofline_ceiling(const struct ceilings *ceilings, const struct roofline_point *point,
                                enum ceiling kind);

/* The load of what bounds it, which for a roof is the rate as a percentage of the attainable. */
struct unit_load roofline_limit(const struct roofline_point *point);

/* "compute", "memory", or null. */
const char *roofline_bound_name(enum roofline_bound bound);

#endif
