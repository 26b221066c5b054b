#include "html/waiting.h"

#include "html/plot.h"
#include "reader/memory.h"
#include "report/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_BARS = 128, HEIGHT = 130 };

struct rank_time {
    int32_t rank;
    uint64_t ns;
};

struct bars {
    struct html *html;
    const struct communication *communication;
    struct names *notes;
    uint64_t ranks, ranks_per_bar;
};

static int by_rank(const void *a, const void *b)
{
    return ORDER(((const struct rank_time *)a)->rank, ((const struct rank_time *)b)->rank);
}

/* Sums the times of each rank, and keeps the longest of each bar. Returns the longest of all. */
static uint64_t find_longest(const struct bars *bars, struct rank_time *times, size_t count,
                             struct rank_time longest[MOST_BARS])
{
    uint64_t most_ns = 0;
    array_sort(times, count, sizeof *times, by_rank);
    for (size_t i = 0; i < count; i++) {
        if (i && times[i].rank == times[i - 1].rank)
            times[i].ns = capped_sum(times[i].ns, times[i - 1].ns);
        uint64_t bar = (uint64_t)times[i].rank / bars->ranks_per_bar;
        if (bar < MOST_BARS && times[i].ns > longest[bar].ns)
            longest[bar] = times[i];
        most_ns = larger(most_ns, times[i].ns);
    }
    return most_ns;
}

static void draw(const struct bars *bars, const char *caption, const char *colour,
                 struct rank_time *times, size_t count)
{
    struct rank_time longest[MOST_BARS] = {0};
    uint64_t most_ns = find_longest(bars, times, count, longest);
    if (!most_ns)
        return;
    struct plot plot = {bars->html->out,
                        {-0.5, (double)bars->ranks - 0.5, .title = "rank", .is_whole = true},
                        {0, (double)most_ns, .unit = text_of("ns")},
                        HEIGHT};
    axis_round(&plot.y);
    plot_begin(
        &plot,
        figure_format("%s%s", caption, bars->communication->doubt ? " (estimated)" : "").text);
    double width = (double)bars->ranks_per_bar;
    for (size_t i = 0; i < MOST_BARS; i++) {
        if (!longest[i].ns)
            continue;
        double ns = (double)longest[i].ns, left = (double)i * width - 0.5;
        struct reading reading = waiting_reading(bars->communication, ns);
        struct figure figure = figure_marked(reading, figure_duration(ns), bars->notes);
        plot_bar(&plot, left + 0.1 * width, (struct plot_point){left + 0.9 * width, ns},
                 figure_format("%s %s", colour, standing_class(reading.standing)).text,
                 figure_format("rank %d: %s", longest[i].rank, figure.text).text);
    }
    plot_end(&plot, NULL);
}

void html_waiting_charts(struct html *html, const struct survey *survey, struct names *notes)
{
    const struct waits *waits = &survey->communication.waits;
    if (survey->communication.absence || !waits->ns)
        return;
    struct bars bars = {html, &survey->communication, notes, larger(survey->run->size, 1), 1};
    struct rank_time *waited = allocate(waits->wait_count, sizeof *waited);
    struct rank_time *caused = allocate(waits->blame_count, sizeof *caused);
    size_t causes = 0;
    for (size_t i = 0; i < waits->wait_count; i++) {
        waited[i] = (struct rank_time){waits->waits[i].rank, waits->waits[i].ns};
        bars.ranks = larger(bars.ranks, (uint64_t)waited[i].rank + 1);
    }
    for (size_t i = 0; i < waits->blame_count; i++) {
        bars.ranks = larger(bars.ranks, (uint64_t)waits->blames[i].rank + 1);
        if (!waits->blames[i].is_inherited)
            caused[causes++] = (struct rank_time){waits->blames[i].rank, waits->blames[i].ns};
    }
    bars.ranks_per_bar = group_size(bars.ranks, MOST_BARS);
    fputs("<div class=\"gallery\">\n", html->out);
    draw(&bars, "How long each rank waited", "c0", waited, waits->wait_count);
    draw(&bars, "How much waiting each rank caused", "c1", caused, causes);
    fputs("</div>\n", html->out);
    if (survey->ranks < bars.ranks)
        names_add(notes, text_of("Of ranks that are not in this report, the bars are incomplete."));
    if (bars.ranks_per_bar > 1)
        add_note(notes, string_format("A bar stands for %" PRIu64 " ranks, and shows the longest.",
                                      bars.ranks_per_bar));
    free(waited);
    free(caused);
}
