/* Bars by rank: how long each waited, and how much waiting it caused. */
#ifndef PMTAP_HTML_WAITING_H
#define PMTAP_HTML_WAITING_H

#include "analysis/survey.h"
#include "html/document.h"

/* Of a finished survey. Writes nothing if no rank is known to have waited. */
void html_waiting_charts(struct html *html, const struct survey *survey, struct names *notes);

#endif
