#include "html/roofline.h"

#include "html/plot.h"
#include "html/roofline_bars.h"
#include "reader/memory.h"
#include "report/roofline.h"

#include <math.h>
#include <stdlib.h>

enum { HEIGHT = 360, MOST_PLOTS = 4, MOST_ROOFS = 8, MOST_DOTS = 32, LABEL_WIDTH = 28 };
enum { LABEL_PIXELS = 13 };

#define LETTER_PERCENT 0.75 /* of a plot's width */
#define NAME_SHARE 0.2      /* of the dots' range, added for the names of flat roofs */
#define SAME_ROOF 1.03
#define MARGIN 2.0 /* the factor between what is drawn and the edges */

struct roofs {
    struct roof {
        struct text name;
        struct reading peak;
        const char *subject; /* the longest row that it limits, or null */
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
static void add_roof(struct roofs *roofs, struct text name, struct reading peak,
                     const char *subject)
{
    if (!is_positive(peak) || roofs->count == MOST_ROOFS)
        return;
    const double value = (double)peak.value;
    for (size_t i = 0; i < roofs->count; i++)
        if (fabs(log(value / (double)roofs->items[i].peak.value)) < log(SAME_ROOF))
            return;
    roofs->highest = fmax(roofs->highest, value);
    roofs->lowest = roofs->count ? fmin(roofs->lowest, value) : value;
    roofs->items[roofs->count++] = (struct roof){name, peak, subject};
}

static void find_roofs(struct picture *picture, const struct ceilings *ceilings)
{
    const struct roofline_point *first = &picture->list->points[picture->dots[0]];
    for (int kind = CEILING_MEMORY; first->cores && kind >= CEILING_L1; kind--)
        add_roof(&picture->memory, text_of(ceiling_name(kind)),
                 roofline_ceiling(ceilings, first, kind), NULL);
    for (size_t i = 0; i < picture->count; i++) {
        const struct roofline_point *point = &picture->list->points[picture->dots[i]];
        const char *subject = picture->list->labels.items[picture->dots[i]];
        add_roof(&picture->compute, point->compute.roof, point->compute.peak, subject);
        add_roof(&picture->memory, point->memory.roof, point->memory.peak, subject);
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
        x->most *= pow(x->most / x->least, NAME_SHARE);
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

/* `x` is in percent. The text starts `gap` pixels after it, or with a negative one ends before. */
static void draw_text(FILE *out, double x, double y, int gap, const char *look, const char *text)
{
    fprintf(out, "<text class=\"label %s%s\" x=\"%.2f%%\" y=\"%.1f\" dx=\"%d\">", look,
            gap < 0 ? " end" : "", x, y, gap);
    html_printable(out, text);
    fputs("</text>\n", out);
}

/* A peak may depend on the kernel, as on whether it uses matrix units. Roofs of one name are then
 * told apart by a row that each limits. */
static char *roof_label(const struct roofs *roofs, const struct roof *roof, struct text unit)
{
    char *label = string_format("%s %s%s", mention(roof->name).text,
                                roof->peak.standing == ESTIMATED ? "~" : "",
                                figure_quantity(roof->peak.value, unit).text);
    size_t namesakes = 0;
    for (size_t i = 0; i < roofs->count; i++)
        namesakes += text_equal(roofs->items[i].name, roof->name);
    if (namesakes > 1 && roof->subject) {
        char *subject = shortened(roof->subject, LABEL_WIDTH);
        string_append(&label, " for %s", subject);
        free(subject);
    }
    return label;
}

static int highest_first(const void *a, const void *b)
{
    const struct roof *left = a, *right = b;
    return ORDER(right->peak.value, left->peak.value);
}

/* A slope's name hangs below its start, and a flat roof's stands on its end. Where roofs are close,
 * each name makes way for the one above it. */
static void draw_roofs(struct picture *picture, bool are_slopes)
{
    const struct plot *plot = &picture->plot;
    struct roofs *roofs = are_slopes ? &picture->memory : &picture->compute;
    const double top = picture->compute.count ? picture->compute.highest : plot->y.most;
    double name_y = -LABEL_PIXELS;
    array_sort(roofs->items, roofs->count, sizeof *roofs->items, highest_first);
    for (const struct roof *roof = roofs->items; roof < roofs->items + roofs->count; roof++) {
        const double peak = (double)roof->peak.value;
        struct plot_point ends[] = {{plot->x.least, peak}, {plot->x.most, peak}};
        if (are_slopes) {
            ends[1].x = fmin(top / peak, plot->x.most);
            ends[0].y *= ends[0].x;
            ends[1].y *= ends[1].x;
        } else if (picture->memory.count) {
            ends[0].x = fmax(peak / picture->memory.highest, plot->x.least);
        }
        char *label = roof_label(roofs, roof, are_slopes ? text_of("B/s") : plot->y.unit);
        plot_line(plot, ends, 2, standing_class(roof->peak.standing), label);
        name_y = fmax(plot_y(plot, ends[0].y) + (are_slopes ? 11 : -6), name_y + LABEL_PIXELS);
        draw_text(plot->out, are_slopes ? 0 : 100, name_y, are_slopes ? 6 : -2, "tick", label);
        free(label);
    }
}

static struct plot_point place_of(const struct picture *picture, size_t dot)
{
    const struct roofline_point *point = &picture->list->points[picture->dots[dot]];
    return (struct plot_point){(double)point->intensity.value, (double)point->compute.rate.value};
}

/* Where colours run out, the last is for all other dots, so that none passes for a named one. */
static size_t named_dots(const struct picture *picture)
{
    return picture->count <= PLOT_COLOURS ? picture->count : PLOT_COLOURS - 1;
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
    const size_t colour = dot < named_dots(picture) ? dot : PLOT_COLOURS - 1;
    const struct figure look = figure_format("c%zu%s", colour, is_estimate ? " estimated" : "");
    plot_dot(&picture->plot, place_of(picture, dot),
             4 + (longest_ns > 0 ? 5 * sqrt(point->time_ns / longest_ns) : 0), look.text, tip);
    free(tip);
}

/* What a dot and its name take of a line of the plot. */
struct room {
    double left, right, y;
};

static bool is_free(const struct room *rooms, size_t count, size_t own, struct room wanted)
{
    for (size_t i = 0; i < count; i++)
        if (i != own && fabs(rooms[i].y - wanted.y) < LABEL_PIXELS &&
            rooms[i].left < wanted.right && wanted.left < rooms[i].right)
            return false;
    return wanted.left > 0 && wanted.right < 100;
}

/* The longest choose first. A name with room on neither side is left to the key, as are all on
 * a narrow screen. */
static void draw_names(const struct picture *picture, const struct lines *keys)
{
    const struct plot *plot = &picture->plot;
    struct room rooms[MOST_DOTS] = {{0}};
    for (size_t i = 0; i < picture->count; i++) {
        const double x = plot_x(plot, place_of(picture, i).x);
        rooms[i] = (struct room){x, x, plot_y(plot, place_of(picture, i).y)};
    }
    for (size_t i = 0; i < keys->count; i++) {
        const double x = rooms[i].left, y = rooms[i].y;
        const double width = LETTER_PERCENT * (double)(width_of(text_of(keys->items[i])) + 2);
        const struct room right = {x, x + width, y}, left = {x - width, x, y};
        const bool is_right = is_free(rooms, picture->count, i, right);
        if (!is_right && !is_free(rooms, picture->count, i, left))
            continue;
        rooms[i] = is_right ? right : left;
        draw_text(plot->out, x, y + 4, is_right ? 12 : -12, "spare", keys->items[i]);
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
    draw_roofs(picture, true);
    draw_roofs(picture, false);
    struct lines keys = {0};
    for (size_t i = 0; i < picture->count; i++) {
        draw_dot(picture, i, first->time_ns);
        if (i < named_dots(picture))
            *APPEND(keys.items, keys.count) =
                shortened(picture->list->labels.items[picture->dots[i]], LABEL_WIDTH);
    }
    draw_names(picture, &keys);
    if (keys.count < picture->count)
        lines_add(&keys, "%zu others", picture->count - keys.count);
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
