/* The key that the topology backend adds to a run in JSON. docs/output.md describes it. */
#ifndef PMTAP_REPORT_JSON_PLACEMENT_H
#define PMTAP_REPORT_JSON_PLACEMENT_H

#include "analysis/placement/placement.h"
#include "report/json_writer.h"

void json_placement(struct json *json, const struct run_placement *placement);

#endif
