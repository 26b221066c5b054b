/* The speed of light: for each point, a bar for arithmetic and one for memory. */
#ifndef PMTAP_HTML_ROOFLINE_BARS_H
#define PMTAP_HTML_ROOFLINE_BARS_H

#include "report/roofline.h"

void html_speed_of_light(FILE *out, const struct roofline_list *list);

#endif
