/* Turns exports into recordings of their own. */
#ifndef PMTAP_IMPORT_STANDALONE_H
#define PMTAP_IMPORT_STANDALONE_H

#include "import/inputs.h"

/* Writes one run, with a process for each input. */
void import_standalone(const struct inputs *inputs, const char *directory,
                       struct import_outcome *outcome);

#endif
