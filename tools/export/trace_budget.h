/* Decides what goes into a trace that would be too big to open. Everything is offered twice: first
 * to be counted, when nothing is taken, and again after budget_settle. Memory is fixed.
 *
 * Slices compete by duration. Points (marks, notes and counter values) have none, so the series
 * that have the most are thinned evenly, and the rare ones stay whole. */
#ifndef PMTAP_EXPORT_TRACE_BUDGET_H
#define PMTAP_EXPORT_TRACE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What an event carries besides its times. */
struct baggage {
    size_t arguments, bytes;
};

struct takings {
    uint64_t offered, taken;
};

struct budget {
    uint64_t limit; /* in slices; 0: none */
    bool weighs_baggage, is_settled;
    struct share *durations, *series;
    uint32_t cutoff; /* the class of durations that is kept in part */

    /* Since budget_settle. */
    struct takings slices, points;
    uint64_t longest_left_out;
};

/* With `weighs_baggage`, arguments and texts count as what they cost the viewer. */
void budget_start(struct budget *budget, uint64_t limit, bool weighs_baggage);
void budget_settle(struct budget *budget);
void budget_free(struct budget *budget);

/* Whether a slice of this duration may be taken, and whether only some such slices are. */
bool budget_may_take(const struct budget *budget, uint64_t duration);
bool budget_rations(const struct budget *budget, uint64_t duration);

/* `count` is 1 plus the rationed slices that would be written along with this one, or 0 if it was
 * itself written along with another. */
bool budget_takes_slice(struct budget *budget, uint64_t duration, struct baggage baggage,
                        uint32_t count);

/* `series` is any number that tells a series from the others. */
bool budget_takes_point(struct budget *budget, uint64_t series, struct baggage baggage);

/* About how many points of a series will be taken, once the budget is settled. */
uint64_t budget_points_allowed(const struct budget *budget, uint64_t series);

#endif
