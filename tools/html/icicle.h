/* The call tree as rows of bars, each below its caller and as wide as its time. */
#ifndef PMTAP_HTML_ICICLE_H
#define PMTAP_HTML_ICICLE_H

#include "analysis/survey.h"
#include "html/document.h"

/* Of a finished survey's tree. Writes nothing without regions. */
void html_icicle(struct html *html, const struct survey *survey, struct names *notes);

#endif
