/* Which member of a team opens which file. */
#ifndef PMTAP_ANALYSIS_FILE_DIVISION_H
#define PMTAP_ANALYSIS_FILE_DIVISION_H

#include "reader/catalog.h"

/* Together: identifies the files that the leader has found. The others pass none. If some member
 * does not see the same files, the leader reads all of them itself, now and later. */
void identify_together(struct sighting *sightings, size_t count);

/* Gives each recording its reader. */
void divide_run(const struct run *run);

#endif
