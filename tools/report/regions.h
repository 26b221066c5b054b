/* The text report's tables of regions. */
#ifndef PMTAP_REPORT_REGIONS_H
#define PMTAP_REPORT_REGIONS_H

#include "analysis/survey.h"
#include "report/figures.h"
#include "report/page.h"

#define NO_REGIONS_NOTE "This run has no regions. They are optional: see PMTAP_BEGIN and PMTAP_END."

struct region_view {
    const struct comparison *comparison;
    const struct dictionary *dictionary;
    struct names *notes; /* takes the footnotes */
    bool is_flat;
    bool hides_calls;        /* of libraries, which have a table of their own */
    uint32_t members, ranks; /* that were compared */
    double run_ns;           /* what %run is a share of */
    unsigned unit;           /* of the times */
};

/* Of the tree, or the flat profile, of a finished survey. */
struct region_view view_of_survey(const struct survey *survey, bool is_flat, struct names *notes);

/* Whether there is any region to show. */
bool view_has_regions(const struct region_view *view);

/* Whether there is one that is not a library's call. */
bool view_has_own_regions(const struct region_view *view);

/* Such as "Seconds". */
const char *view_unit_name(const struct region_view *view);

/* A time in the view's unit, and as a share of another. */
struct figure time_figure(const struct region_view *view, double ns);
struct figure share_figure(double ns, double run_ns);

/* Such as "0.250@3". */
struct figure extreme_figure(const struct region_view *view, uint64_t ns, struct member at);

/* Says in what unit the times are, and over what they are taken. */
void write_region_legend(const struct page *page, const struct region_view *view);
void write_region_table(const struct page *page, const struct region_view *view);

/* Of a flat view, the longest names that are on several paths, after an empty line. */
void write_shared_names(const struct page *page, const struct region_view *view);

#endif
