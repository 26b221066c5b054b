/* Puts the members' waits and blames into the leader's tables. */
#ifndef PMTAP_ANALYSIS_WAIT_TABLES_H
#define PMTAP_ANALYSIS_WAIT_TABLES_H

#include "analysis/team/team.h"
#include "analysis/waits/waits.h"

/* Together. Takes over both parcels, and turns their `paths` into those of `dictionary`. */
void gather_waits(struct waits *waits, struct parcel *own_waits, struct parcel *own_blames,
                  const struct dictionary *paths, struct dictionary *dictionary);

#endif
