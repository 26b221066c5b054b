#include "html/chart.h"

#include "html/plot.h"
#include "reader/memory.h"
#include "report/figures.h"

#include <math.h>
#include <stdlib.h>

enum { HEIGHT = 190, LOW_HEIGHT = 130, MOST_DOTS = 64 };

/* Steps would be pressed flat by a first one that is so many times the longest other, or by any
 * that is so many times the usual one. */
#define LONG_START_UP 2
#define WIDEST_RANGE 25

/* Samples that are so many times further apart than usual have a gap between them. */
#define GAP_FACTOR 4

static const struct {
    const char *title;
    double ns;
} time_units[] = {{"milliseconds into the run", 1e6},
                  {"seconds into the run", 1e9},
                  {"minutes into the run", 60e9},
                  {"hours into the run", 3600e9}};

struct drawing {
    const struct chart *chart;
    struct plot plot;
    double places_per_x;
};

static double mean_place(const struct bucket *bucket)
{
    return bucket->sum_of_places / (double)bucket->count;
}

static double mean_value(const struct bucket *bucket)
{
    return bucket->sum / (double)bucket->count;
}

/* In buckets. */
static uint64_t widest_join(const struct chart *chart, const struct buckets *values)
{
    uint64_t spacings[BUCKET_LIMIT];
    size_t count = 0;
    for (size_t i = 0, after_last = 0; i < values->count; i++) {
        if (values->items[i].count && after_last)
            spacings[count++] = i + 1 - after_last;
        after_last = values->items[i].count ? i + 1 : after_last;
    }
    sort_numbers(spacings, count);
    return chart->places == OVER_STEPS || !count ? 1 : GAP_FACTOR * spacings[(count - 1) / 2];
}

static void draw_dot(const struct drawing *drawing, const struct chart_line *line, const char *look,
                     double place, struct bucket bucket)
{
    struct text unit = drawing->chart->unit;
    const char *mark = line->standing == ESTIMATED ? "~" : "";
    struct figure where = drawing->chart->places == OVER_STEPS
                              ? figure_format("step %.0f", place)
                              : figure_format("at %s", figure_duration(place).text);
    char *tip = string_format("%s, %s: %s%s", line->name, where.text, mark,
                              figure_quantity(mean_value(&bucket), unit).text);
    if (bucket.least < bucket.most)
        string_append(&tip, " (%s%s to %s%s)", mark, figure_quantity(bucket.least, unit).text, mark,
                      figure_quantity(bucket.most, unit).text);
    plot_dot(&drawing->plot,
             (struct plot_point){place / drawing->places_per_x, mean_value(&bucket)}, 3.5, look,
             tip);
    free(tip);
}

/* Where there would be too many, only the highest value gets one. */
static void draw_dots(const struct drawing *drawing, const struct chart_line *line,
                      const char *look, bool shows_each)
{
    const struct buckets *values = line->values;
    for (size_t i = 0; shows_each && i < values->count; i++)
        if (values->items[i].count)
            draw_dot(drawing, line, look, mean_place(&values->items[i]), values->items[i]);
    struct bucket total = buckets_total(values);
    if (!shows_each)
        draw_dot(drawing, line, look, total.place_of_most,
                 (struct bucket){.count = 1, .sum = total.most});
}

/* Returns whether it has a band. */
static bool draw_line(const struct drawing *drawing, const struct chart_line *line, size_t colour,
                      size_t line_count)
{
    const struct buckets *values = line->values;
    struct plot_point *means = allocate(2 * values->count, sizeof *means);
    struct plot_range *ranges = allocate(2 * values->count, sizeof *ranges);
    uint64_t widest = widest_join(drawing->chart, values);
    size_t count = 0;
    bool has_band = false;
    for (size_t i = 0, last = 0; i < values->count; i++) {
        const struct bucket *bucket = &values->items[i];
        if (!bucket->count)
            continue;
        if (count && i - last > widest)
            means[count].y = ranges[count].least = NAN, count++;
        double x = mean_place(bucket) / drawing->places_per_x;
        means[count] = (struct plot_point){x, mean_value(bucket)};
        ranges[count++] = (struct plot_range){x, bucket->least, bucket->most};
        has_band |= bucket->least < bucket->most;
        last = i;
    }
    struct figure look = figure_format("c%zu %s%s", colour, line->is_broad ? "broad " : "",
                                       standing_class(line->standing));
    if (has_band)
        plot_band(&drawing->plot, ranges, count, look.text);
    plot_line(&drawing->plot, means, count, look.text, line->name);
    draw_dots(drawing, line, look.text, count * line_count <= MOST_DOTS);
    free(means);
    free(ranges);
    return has_band;
}

/* Returns what the caption has to say of it. */
static struct figure fit_y_axis(struct drawing *drawing, const struct chart_line *lines,
                                size_t count)
{
    bool is_of_steps = drawing->chart->places == OVER_STEPS;
    double least = INFINITY, most = 0, start_up = 0, logarithms = 0, used = 0;
    for (const struct chart_line *line = lines; line < lines + count; line++) {
        for (size_t i = 0; i < line->values->count; i++) {
            const struct bucket *bucket = &line->values->items[i];
            if (!bucket->count)
                continue;
            double *top = is_of_steps && bucket->place_of_most == 0 ? &start_up : &most;
            *top = fmax(*top, bucket->most);
            least = fmin(least, bucket->least);
            logarithms += top == &most ? log(mean_value(bucket)) : 0;
            used += top == &most;
        }
    }
    struct axis *axis = &drawing->plot.y;
    bool is_cut = most > 0 && start_up > LONG_START_UP * most;
    *axis = (struct axis){fmin(least, 0), is_cut ? most : fmax(most, start_up),
                          .unit = drawing->chart->unit};
    if (is_of_steps && count == 1 && least > 0 && most > WIDEST_RANGE * exp(logarithms / used)) {
        axis->is_logarithmic = true;
        axis->least = least;
    }
    axis_round(axis);
    struct figure remark = figure_format("%s", axis->is_logarithmic ? ", logarithmic" : "");
    if (start_up <= axis->most)
        return remark;
    return figure_format("%s (step 0 is off the scale: %s)", remark.text,
                         figure_quantity(start_up, axis->unit).text);
}

static void fit_x_axis(struct drawing *drawing, const struct chart_line *lines, size_t count)
{
    const struct chart *chart = drawing->chart;
    double last = fmax(chart->last_place, 1);
    for (const struct chart_line *line = lines; line < lines + count; line++) {
        last = fmax(last, mean_place(&line->values->items[line->values->count - 1]));
        last = fmax(last, buckets_total(line->values).place_of_most);
    }
    if (chart->places == OVER_STEPS) {
        drawing->plot.x = (struct axis){0, last, .title = "step", .is_whole = true};
        return;
    }
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(time_units) && last >= 3 * time_units[unit + 1].ns)
        unit++;
    drawing->places_per_x = time_units[unit].ns;
    drawing->plot.x = (struct axis){0, last / time_units[unit].ns, .title = time_units[unit].title};
}

void html_chart(struct html *html, const struct chart *chart, const struct chart_line *lines,
                size_t count)
{
    struct chart_line shown[PLOT_COLOURS];
    size_t shown_count = 0;
    for (size_t i = 0; i < count && shown_count < PLOT_COLOURS; i++)
        if (lines[i].values->count)
            shown[shown_count++] = lines[i];
    if (!shown_count)
        return;
    struct drawing drawing = {chart, {html->out, .height = chart->is_low ? LOW_HEIGHT : HEIGHT}, 1};
    fit_x_axis(&drawing, shown, shown_count);
    char *caption =
        string_format("%s%s", chart->caption, fit_y_axis(&drawing, shown, shown_count).text);
    plot_begin(&drawing.plot, caption);
    struct lines keys = {0};
    for (size_t i = 0; i < shown_count; i++) {
        bool has_band = draw_line(&drawing, &shown[i], i, shown_count);
        lines_add(&keys, "%s%s%s", shown[i].name,
                  shown[i].standing == ESTIMATED ? " (estimated)" : "",
                  has_band && shown_count == 1 ? "; shaded from least to most" : "");
    }
    plot_end(&drawing.plot, &keys);
    lines_free(&keys);
    free(caption);
}
