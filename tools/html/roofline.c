#include "html/roofline.h"

#include "html/plot.h"
#include "html/roofline_bars.h"
#include "reader/memory.h"
#include "report/roofline.h"

#include <math.h>
#include <stdlib.h>

enum { HEIGHT = 360, MOST_PLOTS = 4, MOST_ROOFS = 8, MOST_DOTS = 32, LABEL_WIDTH = 28 };
enum { LABEL_PIXELS = 14, LETTER_PERCENT = 1 }; /* the room of a label in a narrow plot */

#define SAME_ROOF 1.03
#define MARGIN 2.0 /* the factor between what is drawn and the edges */

struct roofs {
    struct roof {
        struct text name;
        struct reading peak;
    } items[MOST_ROOFS];
    size_t count;
    double highest, lowest;
};

/* The points of a list that are under the same roofs. */
struct picture {
    struct plot plot;
    const struct roofline_list *list;
    size_t dots[MOST_DOTS], count;
    struct roofs compute, memory;
};

static bool is_positive(struct reading reading)
{
    return reading.standing != ABSENT && reading.value > 1e-100 && reading.value < 1e100;
}

static bool can_be_drawn(const struct roofline_point *point)
{
    return is_positive(point->intensity) && is_positive(point->compute.rate);
}

static bool share_roofs(const struct roofline_point *a, const struct roofline_point *b)
{
    return a->cores == b->cores && a->sharers == b->sharers &&
           text_equal(a->work_unit, b->work_unit);
}

/* A device's clock varies, and with it the peak of each kernel. */
static void add_roof(struct roofs *roofs, struct text name, struct reading peak)
{
    if (!is_positive(peak) || roofs->count == MOST_ROOFS)
        return;
    const double value = (double)peak.value;
    for (size_t i = 0; i < roofs->count; i++)
        if (fabs(log(value / (double)roofs->items[i].peak.value)) < log(SAME_ROOF))
            return;
    roofs->highest = fmax(roofs->highest, value);
    roofs->lowest = roofs->count ? fmin(roofs->lowest, value) : value;
    roofs->items[roofs->count++] = (struct roof){name, peak};
}

static void find_roofs(struct picture *picture, const struct ceilings *ceilings)
{
    const struct roofline_point *first = &picture->list->points[picture->dots[0]];
    for (int kind = CEILING_MEMORY; first->cores && kind >= CEILING_L1; kind--)
        add_roof(&picture->memory, text_of(ceiling_name(kind)),
                 roofline_ceiling(ceilings, first, kind));
    for (size_t i = 0; i < picture->count; i++) {
        const struct roofline_point *point = &picture->list->points[picture->dots[i]];
        add_roof(&picture->compute, point->compute.roof, point->compute.peak);
        add_roof(&picture->memory, point->memory.roof, point->memory.peak);
    }
}

static void widen(struct axis *axis, double value)
{
    axis->least = fmin(axis->least, value / MARGIN);
    axis->most = fmax(axis->most, value * MARGIN);
}

/* Whole decades would leave much of a wide range empty. */
static void ensure_ticks(struct axis *axis)
{
    if (axis->most < 100 * axis->least)
        axis_round(axis);
}

static void fit_axes(struct picture *picture)
{
    struct axis *x = &picture->plot.x, *y = &picture->plot.y;
    x->least = y->least = INFINITY;
    x->is_logarithmic = y->is_logarithmic = true;
    for (size_t i = 0; i < picture->count; i++) {
        const struct roofline_point *point = &picture->list->points[picture->dots[i]];
        widen(x, (double)point->intensity.value);
        widen(y, (double)point->compute.rate.value);
        if (picture->memory.count && !picture->compute.count)
            widen(y, (double)point->intensity.value * picture->memory.highest);
    }
    if (picture->compute.count) {
        widen(y, picture->compute.highest);
        widen(y, picture->compute.lowest);
    }
    if (picture->compute.count && picture->memory.count) {
        widen(x, MARGIN * picture->compute.highest / picture->memory.lowest);
        widen(x, picture->compute.lowest / picture->memory.highest / MARGIN);
    }
    ensure_ticks(x);
    if (picture->memory.count)
        widen(y, x->least * picture->memory.lowest);
    ensure_ticks(y);
}

static void draw_roof(const struct plot *plot, const struct roof *roof,
                      const struct plot_point ends[2], struct text unit, bool is_slope)
{
    char *label = string_format("%s %s%s", mention(roof->name).text,
                                roof->peak.standing == ESTIMATED ? "~" : "",
                                figure_quantity(roof->peak.value, unit).text);
    plot_line(plot, ends, 2, standing_class(roof->peak.standing), label);
    if (is_slope) {
        fprintf(plot->out, "<text class=\"label tick\" x=\"%.2f%%\" y=\"%.1f\" dx=\"6\">",
                plot_x(plot, ends[0].x), plot_y(plot, ends[0].y) + 11);
        html_printable(plot->out, label);
        fputs("</text>\n", plot->out);
    } else {
        plot_label(plot, ends[1], "tick end", label);
    }
    free(label);
}

static void draw_roofs(const struct picture *picture)
{
    const struct plot *plot = &picture->plot;
    const double top = picture->compute.count ? picture->compute.highest : plot->y.most;
    for (size_t i = 0; i < picture->memory.count; i++) {
        const double bandwidth = (double)picture->memory.items[i].peak.value;
        const double end = fmin(top / bandwidth, plot->x.most);
        if (end <= plot->x.least)
            continue;
        const struct plot_point ends[] = {{plot->x.least, plot->x.least * bandwidth},
                                          {end, end * bandwidth}};
        draw_roof(plot, &picture->memory.items[i], ends, text_of("B/s"), true);
    }
    for (size_t i = 0; i < picture->compute.count; i++) {
        const double peak = (double)picture->compute.items[i].peak.value;
        const double start = picture->memory.count ? peak / picture->memory.highest : 0;
        const struct plot_point ends[] = {{fmax(start, plot->x.least), peak}, {plot->x.most, peak}};
        draw_roof(plot, &picture->compute.items[i], ends, plot->y.unit, false);
    }
}

static struct plot_point place_of(const struct picture *picture, size_t dot)
{
    const struct roofline_point *point = &picture->list->points[picture->dots[dot]];
    return (struct plot_point){(double)point->intensity.value, (double)point->compute.rate.value};
}

static void draw_dot(const struct picture *picture, size_t dot, double longest_ns)
{
    const struct roofline_point *point = &picture->list->points[picture->dots[dot]];
    const struct unit_load limit = roofline_limit(point);
    const bool is_estimate =
        point->intensity.standing == ESTIMATED || point->compute.rate.standing == ESTIMATED;
    char *tip = string_format("%s: %s%s at %s %s", picture->list->labels.items[picture->dots[dot]],
                              is_estimate ? "~" : "",
                              figure_quantity(point->compute.rate.value, picture->plot.y.unit).text,
                              figure_quantity(point->intensity.value, text_of("")).text,
                              work_unit_per(point, "B").text);
    if (limit.percent.standing != ABSENT)
        string_append(&tip, "; %s%s%% of %s", limit.percent.standing == ESTIMATED ? "~" : "",
                      figure_fixed((double)limit.percent.value, 1).text, mention(limit.name).text);
    const struct figure look =
        figure_format("c%zu%s", dot % PLOT_COLOURS, is_estimate ? " estimated" : "");
    plot_dot(&picture->plot, place_of(picture, dot),
             4 + (longest_ns > 0 ? 5 * sqrt(point->time_ns / longest_ns) : 0), look.text, tip);
    free(tip);
}

/* The longest get their names first; one that would lie over a name or a dot has only its key. */
static void draw_names(const struct picture *picture, const struct lines *keys)
{
    const struct plot *plot = &picture->plot;
    double ends[PLOT_COLOURS] = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const double x = plot_x(plot, place_of(picture, i).x);
        const double y = plot_y(plot, place_of(picture, i).y);
        const double end = x + LETTER_PERCENT * (double)(width_of(text_of(keys->items[i])) + 2);
        bool is_free = end < 100;
        for (size_t n = 0; n < keys->count; n++) {
            const double other_x = plot_x(plot, place_of(picture, n).x);
            is_free &= n == i || fabs(plot_y(plot, place_of(picture, n).y) - y) >= LABEL_PIXELS ||
                       other_x > end || fmax(ends[n], other_x) < x + LETTER_PERCENT;
        }
        if (!is_free)
            continue;
        ends[i] = end;
        fprintf(plot->out, "<text class=\"label\" x=\"%.2f%%\" y=\"%.1f\" dx=\"12\">", x, y + 4);
        html_printable(plot->out, keys->items[i]);
        fputs("</text>\n", plot->out);
    }
}

static char *caption_of(const struct roofline_list *list, const struct roofline_point *point)
{
    char *caption = string_format("Roofline of %s", list->subjects);
    if (point->cores)
        string_append(&caption, " on %s", figure_counted(point->cores, "core", "cores").text);
    if (point->sharers > 1)
        string_append(&caption, ", for each of the %u processes that share them", point->sharers);
    return caption;
}

static void draw_picture(FILE *out, struct picture *picture, const struct ceilings *ceilings)
{
    const struct roofline_point *first = &picture->list->points[picture->dots[0]];
    const struct figure unit = work_unit_per(first, "s");
    const struct figure across = figure_format("intensity, in %s", work_unit_per(first, "B").text);
    picture->plot = (struct plot){.out = out,
                                  .x = {.title = across.text, .unit = text_of("")},
                                  .y = {.title = "rate", .unit = text_of(unit.text)},
                                  .height = HEIGHT};
    find_roofs(picture, ceilings);
    fit_axes(picture);
    char *caption = caption_of(picture->list, first);
    plot_begin(&picture->plot, caption);
    free(caption);
    draw_roofs(picture);
    struct lines keys = {0};
    for (size_t i = 0; i < picture->count; i++) {
        draw_dot(picture, i, first->time_ns);
        if (i < PLOT_COLOURS)
            *APPEND(keys.items, keys.count) =
                shortened(picture->list->labels.items[picture->dots[i]], LABEL_WIDTH);
    }
    draw_names(picture, &keys);
    plot_end(&picture->plot, &keys);
    lines_free(&keys);
}

static void draw_rooflines(FILE *out, const struct roofline_list *list,
                           const struct ceilings *ceilings, struct names *notes)
{
    bool *is_done = allocate(list->shown, sizeof *is_done);
    size_t plots = 0, drawn = 0;
    for (size_t first = 0; first < list->shown && plots < MOST_PLOTS; first++) {
        if (is_done[first] || !can_be_drawn(&list->points[first]))
            continue;
        struct picture picture = {.list = list};
        for (size_t i = first; i < list->shown; i++) {
            const struct roofline_point *point = &list->points[i];
            if (!can_be_drawn(point) || !share_roofs(point, &list->points[first]))
                continue;
            is_done[i] = true;
            if (picture.count < MOST_DOTS)
                picture.dots[picture.count++] = i;
        }
        draw_picture(out, &picture, ceilings);
        plots++;
        drawn += picture.count;
    }
    if (drawn)
        names_add(notes, text_of("A larger dot took longer, and a hollow one is an estimate."));
    if (drawn && drawn < list->shown)
        names_add(notes, text_of("Rows with no operations or no bytes, and the shortest of very "
                                 "many, have no dot."));
    free(is_done);
}

void html_roofline(struct html *html, const struct survey *survey, struct names *notes)
{
    for (struct roofline_list list = {0}; roofline_next_list(&list, &html->page, survey);) {
        draw_rooflines(html->out, &list, survey->roofline.ceilings, notes);
        html_speed_of_light(html->out, &list);
        write_roofline_table(&html->page, survey, &list, notes);
    }
    note_ceilings(survey, notes);
}
