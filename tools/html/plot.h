/* Inline SVG with two axes. A plot is as wide as the page and its text keeps its size, so x is
 * written in percent ("%.2f%%") and y in pixels. */
#ifndef PMTAP_HTML_PLOT_H
#define PMTAP_HTML_PLOT_H

#include "html/markup.h"

/* The classes "c0" and up set the colour of a "line", a "dot", an "area" or a "key". */
enum { PLOT_COLOURS = 8 };

struct axis {
    double least, most; /* both above zero if it is logarithmic */
    bool is_logarithmic;
    const char *title; /* printable, or null */
    struct text unit;  /* as for figure_quantity */
    bool is_whole;     /* it counts, so ticks have neither fractions nor prefixes */
};

/* Widens the range to the next ticks, which for a logarithmic axis are powers of ten. */
void axis_round(struct axis *axis);

/* The least of 1, 2, 5, 10 and so on that puts `count` things into at most so many groups. */
uint64_t group_size(uint64_t count, uint64_t most_groups);

struct plot {
    FILE *out;
    struct axis x, y;
    unsigned height; /* in pixels, without the axes */
};

/* Opens a figure under a printable caption, and draws the grid and the axes. */
void plot_begin(const struct plot *plot, const char *caption);

/* With a key for each printable name, in the order of the colours. `keys` may be null. */
void plot_end(const struct plot *plot, const struct lines *keys);

/* Both stay within the plot, whatever the value. */
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);

struct plot_point {
    double x, y; /* a line has a gap where y is NaN */
};

/* `look` is further classes, such as "c2 estimated". Tips and labels are printable. */
void plot_line(const struct plot *plot, const struct plot_point *points, size_t count,
               const char *look, const char *tip);
void plot_dot(const struct plot *plot, struct plot_point at, double radius, const char *look,
              const char *tip);

/* Stands on the x axis, from `left` to its upper right corner. */
void plot_bar(const struct plot *plot, double left, struct plot_point corner, const char *look,
              const char *tip);

struct plot_range {
    double x, least, most; /* a band has a gap where `least` is NaN */
};

void plot_band(const struct plot *plot, const struct plot_range *ranges, size_t count,
               const char *look);

#endif
