/* Plots of values in buckets: a line through their means, over a band from least to most. */
#ifndef PMTAP_HTML_CHART_H
#define PMTAP_HTML_CHART_H

#include "analysis/time/buckets.h"
#include "html/document.h"

struct chart_line {
    const char *name; /* printable */
    const struct buckets *values;
    enum standing standing;
    bool is_broad; /* so that it still shows if the next one is the same */
};

struct chart {
    const char *caption;                   /* printable */
    enum { OVER_STEPS, OVER_TIME } places; /* numbers of steps, or ns */
    double last_place;                     /* the axis goes at least so far */
    struct text unit;                      /* as for figure_quantity */
    bool is_low;                           /* one of several side by side */
};

/* Leaves out lines without values, and writes nothing if that is all of them. */
void html_chart(struct html *html, const struct chart *chart, const struct chart_line *lines,
                size_t count);

#endif
