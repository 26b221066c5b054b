/* A settled diff as text and as JSON. The page is in html/diff.h. */
#ifndef PMTAP_DIFF_FORMS_H
#define PMTAP_DIFF_FORMS_H

#include "diff/diff.h"

#include <stdio.h>

void diff_text(FILE *out, const struct diff *diff);
void diff_json(FILE *out, const struct diff *diff);

#endif
