/* The reading of a run's processes for the leader's survey, each by the member that it falls to. */
#ifndef PMTAP_ANALYSIS_PROCESS_READING_H
#define PMTAP_ANALYSIS_PROCESS_READING_H

#include "analysis/survey.h"

/* Loads and analyses the survey's next recording, or has its reader do that. Returns false if it
 * has no profile left. */
bool read_next_process(struct survey *survey);

/* The part of the other members. */
void read_for_leader(const struct run *run, unsigned wanted);

#endif
