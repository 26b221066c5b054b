/* Writes a trace as Chrome's JSON events. */
#ifndef PMTAP_EXPORT_CHROME_H
#define PMTAP_EXPORT_CHROME_H

#include "export/trace.h"

#include <stdio.h>

/* About as many as fit the memory that a browser gives the viewer. */
#define CHROME_SLICES 2000000u

/* Returns 0, or errno of the write that failed. */
int chrome_write(struct trace_plan *plan, FILE *file);

#endif
