/* Rooflines, bars of the speed of light, and their tables. */
#ifndef PMTAP_HTML_ROOFLINE_H
#define PMTAP_HTML_ROOFLINE_H

#include "analysis/survey.h"
#include "html/document.h"

/* The survey has been through roofline_find. */
void html_roofline(struct html *html, const struct survey *survey, struct names *notes);

#endif
