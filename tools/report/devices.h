/* What the text report's tables and findings of devices share. */
#ifndef PMTAP_REPORT_DEVICES_H
#define PMTAP_REPORT_DEVICES_H

#include "analysis/survey.h"

/* A device's name, after its host if the run has several. Each process names its devices itself, so
 * a name that stands for several also gets who uses it. The caller frees it. */
char *device_label(const struct survey *survey, const struct fleet_device *shared);

/* Whether the table of devices has a column for that sensor. */
bool is_in_device_table(struct text sensor);

#endif
