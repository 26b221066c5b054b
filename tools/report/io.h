/* What a report says of files, of I/O calls, and of the I/O that compute does not hide. */
#ifndef PMTAP_REPORT_IO_H
#define PMTAP_REPORT_IO_H

#include "report/csv.h"
#include "report/json_writer.h"
#include "report/page.h"

/* The survey needs its tree. A brief page gets only the files. */
void write_io_tables(const struct page *page, const struct survey *survey, struct names *notes);
void write_io_steps(const struct page *page, const struct survey *survey, struct names *notes);

/* Adds to "Look here first". */
void find_io_findings(const struct survey *survey, double run_ns, struct lines *found);

void json_process_io(struct json *json, const struct process *process);
void json_run_io(struct json *json, const struct survey *survey);

extern const struct csv_table csv_files, csv_sizes, csv_io_regions, csv_io_steps;

#endif
