/* `pmtap report --format html`. docs/commands.md describes it. */
#ifndef PMTAP_HTML_REPORT_H
#define PMTAP_HTML_REPORT_H

#include "report/report.h"

/* One page for all of the catalog's selected runs, with their warnings. */
void report_html(FILE *out, struct catalog *catalog, const struct report_options *options);

#endif
