#include "html/roofline_bars.h"

#include "html/plot.h"

#include <stdlib.h>

enum { MOST_BARS = 10, BAR_ROW = 38, BAR_HEIGHT = 8, LABEL_WIDTH = 56 };

static void draw_bar(const struct plot *plot, struct unit_load load, size_t colour, size_t y)
{
    const struct reading percent = load.percent;
    if (percent.standing == ABSENT)
        return;
    fprintf(plot->out, "<rect class=\"area c%zu %s\" y=\"%zu\" width=\"%.2f%%\" height=\"%d\">",
            colour, standing_class(percent.standing), y, plot_x(plot, (double)percent.value),
            BAR_HEIGHT);
    fputs("<title>", plot->out);
    html_format(plot->out, "%s: %s%s%%", mention(load.name).text,
                percent.standing == ESTIMATED ? "~" : "",
                figure_fixed((double)percent.value, 1).text);
    fputs("</title></rect>\n", plot->out);
}

void html_speed_of_light(FILE *out, const struct roofline_list *list)
{
    size_t rows[MOST_BARS], count = 0;
    for (size_t i = 0; i < list->shown && count < MOST_BARS; i++)
        if (list->points[i].compute.busiest.percent.standing != ABSENT ||
            list->points[i].memory.busiest.percent.standing != ABSENT)
            rows[count++] = i;
    if (!count)
        return;
    /* The range of y holds no tick. */
    const struct plot plot = {.out = out,
                              .x = {.most = 100, .unit = text_of("%")},
                              .y = {.least = 0.25, .most = 0.75, .is_whole = true},
                              .height = BAR_ROW * (unsigned)count};
    plot_begin(&plot, figure_format("Speed of light of %s", list->subjects).text);
    for (size_t i = 0; i < count; i++) {
        const size_t bars = BAR_ROW * i + BAR_ROW - 2 * (size_t)BAR_HEIGHT - 5;
        char *label = shortened(list->labels.items[rows[i]], LABEL_WIDTH);
        fprintf(out, "<text class=\"label\" x=\"4\" y=\"%zu\">", bars - 4);
        html_printable(out, label);
        fputs("</text>\n", out);
        free(label);
        draw_bar(&plot, list->points[rows[i]].compute.busiest, 0, bars);
        draw_bar(&plot, list->points[rows[i]].memory.busiest, 1, bars + BAR_HEIGHT + 1);
    }
    plot_end(&plot, &(struct lines){(char *[]){(char[]){"compute"}, (char[]){"memory"}}, 2});
}
