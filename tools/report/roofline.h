/* Roofline and speed of light in each form of the report. All take a survey after roofline_find. */
#ifndef PMTAP_REPORT_ROOFLINE_H
#define PMTAP_REPORT_ROOFLINE_H

#include "report/csv.h"
#include "report/figures.h"
#include "report/json_writer.h"
#include "report/page.h"

/* The points of one table: a CPU's regions, those on devices, kernels, or devices. */
struct roofline_list {
    const struct roofline_point *points;
    size_t count, shown;
    struct lines labels; /* of those that are shown */
    const char *subjects;
};

/* Moves on from the list before, which starts zeroed. Returns false at the end. */
bool roofline_next_list(struct roofline_list *list, const struct page *page,
                        const struct survey *survey);

void write_roofline_table(const struct page *page, const struct survey *survey,
                          const struct roofline_list *list, struct names *notes);
void write_roofline(const struct page *page, const struct survey *survey, struct names *notes);

/* Says how to get ceilings, or whose they are. */
void note_ceilings(const struct survey *survey, struct names *notes);

/* What bounds the longest region, and the longest kernel. */
void find_roofline_findings(const struct survey *survey, double run_ns, struct lines *found);

/* Printable. The caller frees it. */
char *roofline_label(const struct survey *survey, const struct roofline_point *point, size_t width);

/* The point's unit of work, followed by "/s" or "/B". */
struct figure work_unit_per(const struct roofline_point *point, const char *divisor);

void json_roofline(struct json *json, const struct survey *survey);
extern const struct csv_table csv_roofline;

#endif
