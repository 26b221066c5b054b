/* Puts into words what a run lost or got wrong. */
#ifndef PMTAP_ANALYSIS_WARNINGS_H
#define PMTAP_ANALYSIS_WARNINGS_H

#include "analysis/survey.h"

/* Fills in the warnings and remarks of a survey that has seen every process. */
void survey_add_warnings(struct survey *survey);

/* The key of a loss in JSON. */
const char *loss_name(enum pmtap_loss kind);

/* Sorted members as "0-3,7", then any without a rank as "pid 12". The caller frees it. */
char *members_listed(const struct member *members, size_t count);

#endif
