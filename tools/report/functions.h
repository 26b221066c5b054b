/* The hot functions of a run whose stacks were sampled. Each takes a finished survey, and does
 * nothing for a run without the sample backend. */
#ifndef PMTAP_REPORT_FUNCTIONS_H
#define PMTAP_REPORT_FUNCTIONS_H

#include "report/csv.h"
#include "report/json_writer.h"
#include "report/page.h"

void write_function_tables(const struct page *page, const struct survey *survey, bool is_flat,
                           struct names *notes);

/* Adds the hottest. */
void find_hot_function(const struct survey *survey, struct lines *found);

void json_sampling(struct json *json, const struct survey *survey, bool is_flat);

extern const struct csv_table csv_functions;

/* Says why that table has no row, even in a run without the backend. */
void warn_without_functions(struct survey *survey);

#endif
