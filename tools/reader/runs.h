/* Which processes make up one run. docs/commands.md gives the rules. */
#ifndef PMTAP_READER_RUNS_H
#define PMTAP_READER_RUNS_H

#include "reader/catalog.h"

/* Sorts the catalog's recordings and fills in its runs. */
void group_runs(struct catalog *catalog);
void run_free(struct run *run);

#endif
