/* Ties together, from the timeline, what a backend gave only a correlation: activities to the
 * regions that launched them, and late values to their activities. */
#ifndef PMTAP_ANALYSIS_LAUNCH_MATCHES_H
#define PMTAP_ANALYSIS_LAUNCH_MATCHES_H

#include "analysis/team/notes.h"

struct matches {
    /* Activities and their values, as a profile would have them.
     * The profile has those that are `moved` already, but outside regions. */
    struct matched_tally {
        struct profile_tally tally;
        bool is_moved;
    } * tallies;
    size_t count;
    const char *doubt; /* why regions may lack some of their activities, or null */

    struct map regions; /* by correlation: the node */
};

/* Reads the timeline only if the totals leave something to match. */
struct matches matches_of_process(const struct recording *recording, const struct profile *profile,
                                  bool reads_timeline, struct notes *notes);
void matches_free(struct matches *matches);

/* The node of the region that launched an activity, or 0. */
uint32_t matches_region(const struct matches *matches, const struct timeline_record *record);

static inline bool timeline_lacks_records(const struct profile *profile,
                                          struct timeline_outcome outcome)
{
    return profile->losses[PMTAP_LOSS_BUFFER_RECORDS] ||
           profile->losses[PMTAP_LOSS_OUTPUT_RECORDS] || outcome.damage || outcome.is_cut;
}

#endif
