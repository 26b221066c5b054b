/* How a process's steps, and what it sampled of devices and of its node, went over time. */
#ifndef PMTAP_ANALYSIS_HISTORY_H
#define PMTAP_ANALYSIS_HISTORY_H

#include "analysis/team/notes.h"
#include "analysis/time/buckets.h"

/* The samples of one metric on one track, by ns since the process started. */
struct course {
    uint32_t track, metric; /* the profile's ids */
    bool is_of_device;
    bool is_power_from_energy; /* the values are watts, and the metric's are joules */
    bool is_estimate;
    struct buckets values;

    /* The latest sample, while the timeline is read. */
    uint64_t ns, word;
};

struct history {
    struct buckets steps; /* ns by the step's number */
    struct course *courses;
    size_t course_count;
};

/* Without the timeline there are no courses, and no steps if the totals hold only a sample. */
struct history history_of(const struct recording *recording, const struct profile *profile,
                          bool reads_timeline, struct notes *notes);
void history_free(struct history *history);

#endif
