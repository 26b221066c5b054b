/* What a run's messages say about the part of it that a report covers. */
#ifndef PMTAP_ANALYSIS_COMMUNICATION_H
#define PMTAP_ANALYSIS_COMMUNICATION_H

#include "analysis/regions/totals.h"
#include "analysis/waits/waits.h"

struct communication {
    bool is_matched;     /* the timelines were read, so the counts and clocks are known */
    const char *absence; /* why nothing is known of waiting, or null */
    const char *doubt;   /* why it is an estimate, or null */

    /* Of the whole run, since a message has two ends. */
    struct message_counts counts;
    struct clocks clocks;

    /* The waits of the selected ranks and regions, and the blames that have one on either side. */
    struct waits waits;
};

struct survey;

/* Once the survey has been through its processes. Adds to its warnings. */
void communication_find(struct survey *survey);

/* The part of the team's other members in that. */
void communication_assist(const struct run *run);
void communication_free(struct communication *communication);

struct reading waiting_reading(const struct communication *communication, long double ns);

/* Adds a line for each cause of unmatched messages, and one if the clocks do not fit. */
void warn_of_messages(const struct messages *messages, struct lines *warnings);

const char *tie_name(enum clock_tie tie);

/* Offset, monotonic offset, uncertainty, drift and its uncertainty; NaN where they are unknown. */
enum { CLOCK_FIGURES = 5 };
void clock_figures(const struct clock_domain *domain, long double figures[CLOCK_FIGURES]);

static inline bool has_uncertainty(const struct clock_domain *domain)
{
    return domain->tie == TIE_DIRECT || domain->tie == TIE_INDIRECT;
}

#endif
