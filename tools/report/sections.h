/* The parts of the text report. Each takes a finished survey.
 * Those after the heading start with an empty line, unless they have nothing to say. */
#ifndef PMTAP_REPORT_SECTIONS_H
#define PMTAP_REPORT_SECTIONS_H

#include "analysis/survey.h"
#include "report/page.h"
#include "report/report.h"

/* Printable. The caller frees it. */
char *command_of_run(const struct run *run);

/* The command and the run's id. */
void write_title(const struct page *page, const struct run *run);

/* What ran, for how long, how it ended, and its steps. */
void write_overview(const struct page *page, const struct survey *survey);

void write_warning_lines(const struct page *page, const struct lines *lines);

/* What stands out. The survey needs both its tree and its flat profile. */
struct lines findings_of(const struct survey *survey);
void write_findings(const struct page *page, const struct survey *survey);

/* The call tree, or what the options ask for in its place. */
void write_regions(const struct page *page, const struct survey *survey,
                   const struct report_options *options, struct names *notes);

/* Adds an idle device, or the copies or the kernel that take most of its time. */
void find_device_findings(const struct survey *survey, struct lines *found);

/* Kernels with their counters, then copies and fills. */
void write_work_tables(const struct page *page, const struct survey *survey, struct names *notes);

void write_device_table(const struct page *page, const struct survey *survey, struct names *notes);
void write_step_table(const struct page *page, const struct survey *survey, struct names *notes);

/* What was sampled on devices, and their formulas. */
void write_sensor_table(const struct page *page, const struct survey *survey, struct names *notes);

/* Spans, gauges, and the activities and samples that are not those of devices. */
void write_series_tables(const struct page *page, const struct survey *survey);

/* Machines and bindings, from the topology backend. */
void write_placement(const struct page *page, const struct survey *survey);

/* Memory, CPU time and I/O from the system backend, as a footnote. */
void write_resources(const struct page *page, const struct survey *survey);

void write_stack_groups(const struct page *page, const struct survey *survey);

#endif
