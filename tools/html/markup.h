/* Text in HTML and SVG. All that does not come from a string literal goes through these, which are
 * safe in an element and in a quoted attribute. */
#ifndef PMTAP_HTML_MARKUP_H
#define PMTAP_HTML_MARKUP_H

#include "analysis/regions/totals.h"

#include <stdio.h>

/* What is printable already (text_printable), such as a figure, a mention or a finding. */
void html_printable(FILE *out, const char *printable);
void html_format(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As `shortened`, but also of few bytes: some characters take no width. */
char *html_shortened(const char *printable, size_t width);

/* Tells by the mark that figure_marked gives it. */
enum standing standing_of_figure(const char *figure);

/* The class that gives text, or a shape in a plot, its look: "", "estimated" or "absent". */
const char *standing_class(enum standing standing);

#endif
