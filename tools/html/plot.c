#include "html/plot.h"

#include "report/figures.h"

#include <math.h>
#include <string.h>

enum { X_TICKS = 6, Y_TICKS = 4, MOST_TICKS = 12 };

static double round_up(double rough)
{
    double power = pow(10, floor(log10(rough))), digit = rough / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

uint64_t group_size(uint64_t count, uint64_t most_groups)
{
    return count <= most_groups ? 1 : (uint64_t)rint(round_up((double)count / (double)most_groups));
}

static double tick_step(const struct axis *axis, unsigned wanted)
{
    double rough = (axis->most - axis->least) / wanted;
    if (!(rough > 0) || (axis->is_whole && rough < 1))
        return 1;
    return round_up(rough);
}

void axis_round(struct axis *axis)
{
    if (axis->is_logarithmic) {
        axis->least = pow(10, floor(log10(axis->least)));
        axis->most = fmax(pow(10, ceil(log10(axis->most))), 10 * axis->least);
        return;
    }
    double step = tick_step(axis, Y_TICKS);
    axis->least = step * floor(axis->least / step);
    axis->most = fmax(step * ceil(axis->most / step), axis->least + step);
}

static double share_of(const struct axis *axis, double value)
{
    double share = axis->is_logarithmic ? log(value / axis->least) / log(axis->most / axis->least)
                                        : (value - axis->least) / (axis->most - axis->least);
    return fmin(fmax(share, 0), 1);
}

double plot_x(const struct plot *plot, double value)
{
    return 100 * share_of(&plot->x, value);
}

double plot_y(const struct plot *plot, double value)
{
    return plot->height * (1 - share_of(&plot->y, value));
}

static size_t find_ticks(const struct axis *axis, unsigned wanted, double ticks[MOST_TICKS])
{
    double least = axis->least, most = axis->most, step = tick_step(axis, wanted);
    if (axis->is_logarithmic) {
        least = log10(least);
        most = log10(most);
        step = fmax(ceil((most - least) / (MOST_TICKS - 4)), 1);
    }
    size_t count = 0;
    for (double first = ceil(least / step - 1e-9); count < MOST_TICKS; count++) {
        double tick = (first + (double)count) * step + 0.0;
        if (!(tick <= most + step * 1e-9))
            break;
        ticks[count] = axis->is_logarithmic ? pow(10, tick) : tick;
    }
    return count;
}

/* "2 ms" for "2.00 ms". */
static void write_round_figure(FILE *out, struct figure figure)
{
    size_t end = strspn(figure.text, "-0123456789."), kept = end;
    if (memchr(figure.text, '.', end)) {
        while (figure.text[kept - 1] == '0')
            kept--;
        kept -= figure.text[kept - 1] == '.';
    }
    html_format(out, "%.*s%s", (int)kept, figure.text, figure.text + end);
}

static void write_tick(FILE *out, const struct axis *axis, double value)
{
    if (axis->is_whole || value == 0)
        fprintf(out, "%.0f", value);
    else
        write_round_figure(out, figure_quantity(value, axis->unit));
    fputs("</text>\n", out);
}

static void write_axes(const struct plot *plot)
{
    FILE *out = plot->out;
    double ticks[MOST_TICKS];
    for (size_t i = 0, count = find_ticks(&plot->y, Y_TICKS, ticks); i < count; i++) {
        double y = plot_y(plot, ticks[i]);
        fprintf(out, "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>", y, y);
        fprintf(out, "<text class=\"tick end\" x=\"-8\" y=\"%.1f\">", y + 4);
        write_tick(out, &plot->y, ticks[i]);
    }
    for (size_t i = 0, count = find_ticks(&plot->x, X_TICKS, ticks); i < count; i++) {
        double x = plot_x(plot, ticks[i]);
        fprintf(out, "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%u\"/>", x, x,
                plot->height + 4);
        fprintf(out, "<text class=\"tick middle%s\" x=\"%.2f%%\" y=\"%u\">", i % 2 ? " spare" : "",
                x, plot->height + 18);
        write_tick(out, &plot->x, ticks[i]);
    }
    if (plot->x.title) {
        fprintf(out, "<text class=\"tick middle\" x=\"50%%\" y=\"%u\">", plot->height + 36);
        html_printable(out, plot->x.title);
        fputs("</text>\n", out);
    }
    if (plot->y.title) {
        fprintf(out, "<text class=\"tick middle\" transform=\"rotate(-90)\" x=\"-%u\" y=\"-84\">",
                plot->height / 2);
        html_printable(out, plot->y.title);
        fputs("</text>\n", out);
    }
}

void plot_begin(const struct plot *plot, const char *caption)
{
    fprintf(plot->out, "<figure class=\"plot%s\"><figcaption>", plot->y.title ? " titled" : "");
    html_printable(plot->out, caption);
    fprintf(plot->out, "</figcaption>\n<svg role=\"img\" height=\"%u\" aria-label=\"",
            plot->height);
    html_printable(plot->out, caption);
    fputs("\">\n", plot->out);
    write_axes(plot);
}

void plot_end(const struct plot *plot, const struct lines *keys)
{
    fputs("</svg>\n", plot->out);
    for (size_t i = 0; keys && i < keys->count; i++) {
        fprintf(plot->out, "<span class=\"key c%zu\">", i % PLOT_COLOURS);
        html_printable(plot->out, keys->items[i]);
        fputs("</span>\n", plot->out);
    }
    fputs("</figure>\n", plot->out);
}

static void write_tip(FILE *out, const char *tip)
{
    fputs("<title>", out);
    html_printable(out, tip);
    fputs("</title>", out);
}

/* A path cannot be given in percent, so it is stretched. */
static void begin_path(const struct plot *plot, const char *kind, const char *look)
{
    fprintf(plot->out,
            "<svg viewBox=\"0 0 100 %u\" preserveAspectRatio=\"none\"><path class=\"%s %s\" d=\"",
            plot->height, kind, look);
}

void plot_line(const struct plot *plot, const struct plot_point *points, size_t count,
               const char *look, const char *tip)
{
    begin_path(plot, "line", look);
    for (size_t i = 0; i < count; i++) {
        bool starts = !i || isnan(points[i - 1].y);
        if (!isnan(points[i].y))
            fprintf(plot->out, "%c%.2f %.1f%s", starts ? 'M' : 'L', plot_x(plot, points[i].x),
                    plot_y(plot, points[i].y), starts ? "h0" : "");
    }
    fputs("\">", plot->out);
    write_tip(plot->out, tip);
    fputs("</path></svg>\n", plot->out);
}

void plot_dot(const struct plot *plot, struct plot_point at, double radius, const char *look,
              const char *tip)
{
    fprintf(plot->out, "<circle class=\"dot %s\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"%.1f\">", look,
            plot_x(plot, at.x), plot_y(plot, at.y), radius);
    write_tip(plot->out, tip);
    fputs("</circle>\n", plot->out);
}

void plot_bar(const struct plot *plot, double left, struct plot_point corner, const char *look,
              const char *tip)
{
    double x = plot_x(plot, left), height = fmax(plot->height - plot_y(plot, corner.y), 1);
    fprintf(plot->out,
            "<rect class=\"area %s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\">",
            look, x, plot_x(plot, corner.x) - x, plot->height - height, height);
    write_tip(plot->out, tip);
    fputs("</rect>\n", plot->out);
}

void plot_band(const struct plot *plot, const struct plot_range *ranges, size_t count,
               const char *look)
{
    begin_path(plot, "band", look);
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && !isnan(ranges[end].least); end++)
            fprintf(plot->out, "%c%.2f %.1f", end == first ? 'M' : 'L', plot_x(plot, ranges[end].x),
                    plot_y(plot, ranges[end].most));
        for (size_t i = end; i-- > first;)
            fprintf(plot->out, "L%.2f %.1f%s", plot_x(plot, ranges[i].x),
                    plot_y(plot, ranges[i].least), i == first ? "z" : "");
    }
    fputs("\"/></svg>\n", plot->out);
}
