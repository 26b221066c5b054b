#include "html/diff.h"

#include "diff/sheet.h"
#include "diff/words.h"
#include "html/table.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 500, CHARTED_CHANGES = 8, TITLE_WIDTH = 80, CHARTED_RUNS = 100 };
enum { GROUP_HEIGHT = 62, TITLE_HEIGHT = 20, BAR_HEIGHT = 13, BAR_STEP = 16 }; /* in pixels */
#define LONGEST_BAR_PERCENT 78.0

static const char *const side_colours[SIDES] = {"c7", "c0"};

/* Frees the lines. */
static void show_list(struct html *html, const char *title, const char *look, struct lines lines)
{
    html_begin_section(html, title);
    html_list(html, look, &lines);
    html_end_section(html, NULL);
    lines_free(&lines);
}

static void show_heading(struct html *html, const struct diff *diff, const char *title)
{
    char *legend = diff_legend(diff);
    html_heading(html, "Comparison", title);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        char *line = side_described(diff, side);
        page_say(&html->page, 0, "%s: %s", side_name(side), line);
        free(line);
    }
    page_say(&html->page, 0, "%s", legend);
    free(legend);
}

static void show_gate(struct html *html, const struct diff *diff)
{
    static const char *const colours[] = {
        [VERDICT_PASSED] = "better", [VERDICT_UNDECIDED] = "doubt", [VERDICT_REGRESSED] = "worse"};
    struct lines lines = diff_gate_lines(diff);
    if (!lines.count)
        return;
    html_begin_section(html, "Gate");
    fprintf(html->out, "<p style=\"color:var(--%s);font-size:15px\"><b>", colours[diff->verdict]);
    html_printable(html->out, *lines.items);
    fputs("</b></p>\n", html->out);
    html_list(html, "warnings", &(struct lines){lines.items + 1, lines.count - 1});
    html_end_section(html, NULL);
    lines_free(&lines);
}

static double largest_size(const struct sample *sample)
{
    return fmax(fabs(sample->values[0]), fabs(sample->values[sample->count - 1]));
}

/* The median, with a dot for each run. */
static void draw_bar(FILE *out, const struct diff *diff, const struct sample *sample,
                     enum side side, size_t top, double scale)
{
    double value = (double)sample->reading.value;
    fprintf(out, "<rect class=\"area %s %s\" y=\"%zu\" width=\"%.2f%%\" height=\"%d\" rx=\"2\"/>",
            side_colours[side], standing_class(sample->reading.standing), top, fabs(value) * scale,
            BAR_HEIGHT);
    size_t dots = sample->count < CHARTED_RUNS ? sample->count : CHARTED_RUNS;
    for (size_t i = 0; dots > 1 && i < dots; i++)
        fprintf(
            out,
            "<circle class=\"dot\" style=\"--c:var(--ink)\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"3\"/>",
            fabs(sample->values[i * (sample->count - 1) / (dots - 1)]) * scale,
            (double)top + BAR_HEIGHT / 2.0);
    fprintf(out, "<text class=\"tick\" x=\"%.2f%%\" dx=\"8\" y=\"%zu\">",
            largest_size(sample) * scale, top + BAR_HEIGHT - 2);
    html_format(out, "%s%s", sample->reading.standing == ESTIMATED ? "~" : "",
                diff_figure(diff, value).text);
    fputs("</text>\n", out);
}

static const char *look_of(const struct item *item)
{
    switch (item ? item->change : CHANGE_NONE) {
    case CHANGE_BETTER:
        return "better";
    case CHANGE_WORSE:
        return "worse";
    case CHANGE_NONE:
    case CHANGE_SAME:
    case CHANGE_WITHIN_SPREAD:
        return "muted";
    default:
        return NULL;
    }
}

static void draw_change(FILE *out, const struct diff *diff, const struct item *item, size_t top,
                        double scale)
{
    char *title = item_title(diff, item, TITLE_WIDTH);
    fprintf(out, "<text y=\"%zu\"><tspan style=\"font-weight:600;fill:var(--%s)\">",
            top + TITLE_HEIGHT - 6, look_of(item) ? look_of(item) : "ink");
    html_printable(out, item_percent_figure(item).text);
    fputs("</tspan><tspan dx=\"10\">", out);
    html_printable(out, title);
    fputs("</tspan></text>\n", out);
    free(title);
    for (enum side side = SIDE_A; side < SIDES; side++)
        draw_bar(out, diff, &item->sides[side], side, top + TITLE_HEIGHT + (size_t)side * BAR_STEP,
                 scale);
}

static void show_chart(struct html *html, const struct diff *diff)
{
    size_t count;
    const struct item **leading = leading_changes(diff, CHARTED_CHANGES, &count);
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        for (enum side side = SIDE_A; side < SIDES; side++)
            largest = fmax(largest, largest_size(&leading[i]->sides[side]));
    html_begin_section(html, "Largest changes");
    if (largest > 0) {
        fprintf(html->out,
                "<figure><svg role=\"img\" aria-label=\"A and B as bars\" width=\"100%%\" "
                "height=\"%zu\" style=\"display:block;overflow:hidden\">\n",
                count * GROUP_HEIGHT);
        for (size_t i = 0; i < count; i++)
            draw_change(html->out, diff, leading[i], i * GROUP_HEIGHT,
                        LONGEST_BAR_PERCENT / largest);
        fputs("</svg>", html->out);
        for (enum side side = SIDE_A; side < SIDES; side++)
            fprintf(html->out, "<span class=\"key %s\">%s</span>", side_colours[side],
                    side_name(side));
        fprintf(html->out, "%s</figure>\n",
                diff_is_repeated(diff) ? "<span class=\"notes\">A dot is one run.</span>" : "");
    }
    html_end_section(html, NULL);
    free(leading);
}

static void show_sheet(struct html *html, const char *title, const struct diff *diff,
                       const struct items *items)
{
    struct names notes = {0};
    struct sheet sheet = sheet_of(diff, items, USUAL_ROWS, &notes);
    size_t rows = sheet.table.row_count;
    struct row_look *looks = allocate(rows, sizeof *looks);
    double heaviest = 0;
    for (size_t i = 0; i < rows; i++) {
        looks[i] = (struct row_look){look_of(sheet.items[i]),
                                     sheet.items[i] ? item_weight(diff, sheet.items[i]) : 0,
                                     SHEET_DIFFERENCE_COLUMN};
        heaviest = fmax(heaviest, looks[i].bar);
    }
    for (size_t i = 0; i < rows && heaviest > 0; i++)
        looks[i].bar /= heaviest;
    html_begin_section(html, title);
    html_table_with(html, &sheet.table, looks);
    html_end_section(html, &notes);
    sheet_free(&sheet);
    free(looks);
}

void diff_html(FILE *out, const struct diff *diff)
{
    char *a = text_printable(text_of(diff->sides[SIDE_A].path));
    char *b = text_printable(text_of(diff->sides[SIDE_B].path));
    char *title = strcmp(a, b) == 0 ? string_format("%s", a) : string_format("%s \u2192 %s", a, b);
    struct html html;
    html_begin(&html, out, title, diff->options.shows_all);
    html.most_rows = SIZE_MAX; /* a sheet has chosen its rows, and the last may be the worst */
    show_heading(&html, diff, title);
    show_gate(&html, diff);
    show_list(&html, "Not comparable", "warnings", diff_mismatches(diff));
    show_list(&html, "What changed", "findings", diff_findings(diff));
    html_begin_section(&html, "Warnings");
    html_list(&html, "warnings", &diff->warnings);
    html_end_section(&html, NULL);
    show_chart(&html, diff);
    show_sheet(&html, "Regions", diff, &diff->regions);
    show_sheet(&html, "Kernels and copies", diff, &diff->work);
    html_end(&html);
    free(title);
    free(b);
    free(a);
}
