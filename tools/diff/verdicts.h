/* From the values of runs to medians, spreads, changes, and what a gate makes of them. */
#ifndef PMTAP_DIFF_VERDICTS_H
#define PMTAP_DIFF_VERDICTS_H

#include "diff/diff.h"

void diff_reach_verdicts(struct diff *diff);

/* Whether it is below --min-time on both sides. One whose time is unknown is not. */
bool item_is_too_short(const struct diff *diff, const struct item *item);

/* Both as in JSON. */
const char *change_name(enum change change);
const char *verdict_name(enum verdict verdict);

#endif
