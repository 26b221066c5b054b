/* The parts of the JSON report that describe one process. */
#ifndef PMTAP_EXPORT_REPORT_JSON_PROCESS_H
#define PMTAP_EXPORT_REPORT_JSON_PROCESS_H

#include "export/report.h"
#include "export/report_json_writer.h"

/* The survey's current process. */
void json_process(struct json *json, const struct survey *survey,
                  const struct report_options *options);

void json_path(struct json *json, const struct dictionary *dictionary, uint32_t path);
void json_rank(struct json *json, const char *key, int32_t rank);
void json_steps(struct json *json, const struct step_times *steps);

#endif
