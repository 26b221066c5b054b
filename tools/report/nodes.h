/* What was sampled for whole nodes, in each form of the report. */
#ifndef PMTAP_REPORT_NODES_H
#define PMTAP_REPORT_NODES_H

#include "report/csv.h"
#include "report/json_writer.h"
#include "report/page.h"

void write_node_table(const struct page *page, const struct survey *survey, struct names *notes);
void json_process_node_parts(struct json *json, const struct process *process);
void json_run_nodes(struct json *json, const struct survey *survey);
extern const struct csv_table csv_nodes;

#endif
