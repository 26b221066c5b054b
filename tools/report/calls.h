/* What a report says of a library's calls, of the waiting in them, and of the hosts' clocks. */
#ifndef PMTAP_REPORT_CALLS_H
#define PMTAP_REPORT_CALLS_H

#include "report/csv.h"
#include "report/json_writer.h"
#include "report/page.h"

#define OUTSIDE_REGIONS "(outside regions)"

/* Such as "halo/MPI_Wait", and printable. The caller frees it. */
char *with_caller(const struct dictionary *dictionary, uint32_t path);

/* A table of calls for each library. The survey needs its tree. */
void write_call_tables(const struct page *page, const struct survey *survey, struct names *notes);

/* Who was waited for, what was matched, and the clocks. */
void write_waiting(const struct page *page, const struct survey *survey, struct names *notes);

/* Each adds to "Look here first". */
void find_late_ranks(const struct survey *survey, double notable_ns, struct lines *found);
void find_library_time(const struct survey *survey, double run_ns, struct lines *found);

/* The `pmtap replay` to try next, without its paths; or null. The caller frees it. */
char *suggested_replay(const struct survey *survey);

/* Adds nothing to a run without such calls. */
void json_communication(struct json *json, const struct survey *survey);

extern const struct csv_table csv_calls, csv_waits, csv_blame, csv_clocks;

#endif
