/* The keys that devices and formulas add to the JSON report. docs/output.md describes them. */
#ifndef PMTAP_REPORT_JSON_DEVICES_H
#define PMTAP_REPORT_JSON_DEVICES_H

#include "analysis/survey.h"
#include "report/json_writer.h"

/* Within a region's metrics, and within a process's units. */
void json_region_counters(struct json *json, const struct process *process, const struct row *row);
void json_device_units(struct json *json, const struct process *process);

/* A region's formulas, device time and energy, as far as its process has any. */
void json_region_derived(struct json *json, const struct process *process, const struct row *row);

void json_process_devices(struct json *json, const struct process *process);
void json_run_devices(struct json *json, const struct survey *survey);

/* Those that apply to a device or a host. */
void json_formulas(struct json *json, const struct dictionary *dictionary, formula_finder *find,
                   const void *subject);

#endif
