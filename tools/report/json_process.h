/* The parts of the JSON report that describe one process. */
#ifndef PMTAP_REPORT_JSON_PROCESS_H
#define PMTAP_REPORT_JSON_PROCESS_H

#include "report/json_writer.h"
#include "report/report.h"

/* The survey's current process. */
void json_process(struct json *json, const struct survey *survey,
                  const struct report_options *options);

void json_path(struct json *json, const struct dictionary *dictionary, uint32_t path);
void json_rank(struct json *json, const char *key, int32_t rank);

/* "ranks", then the "pids" of those that have none, which come last. */
void json_members(struct json *json, const struct member *members, size_t count);
void json_text_or_null(struct json *json, const char *key, struct text text);

/* The keys of a reading, within an object. */
void json_standing(struct json *json, struct reading reading);
void json_reading(struct json *json, struct text name, struct reading reading);
void json_steps(struct json *json, const struct step_times *steps);

#endif
