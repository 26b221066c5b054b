/* Goes through a process's timeline in order of time, to see when its devices were busy and where
 * their energy went. */
#ifndef PMTAP_ANALYSIS_SWEEP_H
#define PMTAP_ANALYSIS_SWEEP_H

#include "analysis/devices/energy_sharing.h"
#include "analysis/devices/launch_matches.h"
#include "analysis/time/curve.h"
#include "analysis/time/reorder.h"
#include "reader/timeline.h"

/* With less of a device's record on the timeline, its idle time and energy would mislead. */
#define LEAST_COVERAGE 0.99

enum moment_kind {
    WORK_BEGINS, /* on `device`, launched by the region at `position` */
    WORK_ENDS,
    COPY_BEGINS,
    COPY_ENDS,
    POWER_IS,  /* `level` watts, on `device` */
    PART_IS,   /* `level` is the part of the device's energy that is the process's */
    REGION_IS, /* `position` is now the innermost on the main thread */
    STEP_ENDS,
    TRACING_IS,   /* on, if `position` is not 0 */
    COVER_BEGINS, /* of an import */
    COVER_ENDS
};

struct swept_device {
    struct device *device; /* gets its split and its steps */
    struct portion portion;
    uint64_t activities;     /* that the timeline has */
    long double *joules;     /* by position; null if it has no portion */
    long double seen_joules; /* on the timeline, whether or not they have a position */

    /* While the timeline is read. */
    bool has_sample;
    uint64_t sample_ns, sample_word;

    /* While its moments are taken. */
    uint64_t now_ns, working, copying;
    double watts, part;
    long double joules_of_each; /* so far, of an activity that had run from the start */
    struct split before_step, before_work;
    bool has_worked;
};

struct sweep {
    const struct timeline_input *input;
    const struct matches *matches;
    struct stretch life;
    uint64_t started_ns; /* by which recording had started */
    uint32_t main_slot;
    bool has_ended; /* cleanly, so that no activity is still with the vendor */
    uint64_t known_activities, known_until_ns; /* in the totals, and where they end */
    struct swept_device *devices;
    size_t count;

    /* Results, with those in `devices`. */
    struct curve traced; /* the windows; the caller frees its points */
    bool has_windows, lacks_records;

    /* While the timeline is read. */
    struct reorder *reorder;
    struct map devices_by_track;
    uint64_t last_work_ns;
    uint64_t launches, late_launches; /* late: after every known activity had ended */

    /* While its moments are taken. */
    bool is_active, is_tracing; /* tracing: active, and covered */
    uint64_t covers;            /* by the process itself, or else by its imports */
    uint32_t position;
    uint64_t tracing_since_ns, step_since_ns;
};

void sweep_run(struct sweep *sweep);

/* All that is used of a sweep after it has run. */
void sweep_note(struct sweep *sweep, const struct profile *profile, struct notes *notes);

/* A lower bound of the launch calls whose activities an unfinished process has not recorded. */
uint64_t sweep_lost_launches(const struct sweep *sweep);

/* Reads the timeline once, to be put in order. */
void sweep_produce(void *self, struct reorder *reorder);

#endif
