/* What the text report says below its tables: their legend, and what was not measured. */
#ifndef PMTAP_REPORT_FOOTNOTES_H
#define PMTAP_REPORT_FOOTNOTES_H

#include "analysis/survey.h"
#include "report/page.h"

void write_footnotes(const struct page *page, const struct survey *survey, struct names *notes);

#endif
