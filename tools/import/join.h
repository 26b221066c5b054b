/* Joins exports to the recordings of a catalog's runs. Each process gets one more file beside its
 * own, which takes the place of an earlier join. */
#ifndef PMTAP_IMPORT_JOIN_H
#define PMTAP_IMPORT_JOIN_H

#include "import/inputs.h"
#include "reader/catalog.h"

/* Those of the captures that the recordings name. */
void join_captures(const struct catalog *catalog, const struct source_options *options,
                   struct import_outcome *outcome);

/* Each input goes to the process that has its pid, or else to the only one. */
void join_inputs(const struct catalog *catalog, const struct inputs *inputs,
                 struct import_outcome *outcome);

#endif
