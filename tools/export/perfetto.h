/* Writes a trace as Perfetto's protobuf. */
#ifndef PMTAP_EXPORT_PERFETTO_H
#define PMTAP_EXPORT_PERFETTO_H

#include "export/trace.h"

#include <stdio.h>

/* About as many as fit the memory that a browser gives the viewer. */
#define PERFETTO_SLICES 5000000u

/* Returns 0, or errno of the write that failed. */
int perfetto_write(struct trace_plan *plan, FILE *file);

#endif
