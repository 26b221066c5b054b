/* A settled diff as one page. */
#ifndef PMTAP_HTML_DIFF_H
#define PMTAP_HTML_DIFF_H

#include "diff/diff.h"

#include <stdio.h>

void diff_html(FILE *out, const struct diff *diff);

#endif
