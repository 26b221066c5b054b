#include "html/heat_map.h"

#include "html/plot.h"
#include "reader/memory.h"
#include "report/calls.h"
#include "report/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_COLUMNS = 128,
    MOST_ROWS = 24,
    LEAST_ROWS = 8,
    MOST_TICKS = 10,
    COLUMNS_WITH_TEXT = 12
};
enum { NAME_WIDTH = 44, TIP_WIDTH = 400 };

/* Both are shares of the run's time. */
#define SMALL_ROW 0.005
#define LEAST_SCALE 0.05 /* so that noise in an even run does not glow */

struct heat_time {
    uint32_t path;
    uint64_t ns;
    const char *bound; /* as in the findings: "at least ", "at most " or "" */
    struct member at;
};

struct heat_cell {
    struct heat_time least, most;
    uint32_t members;
};

struct heat_column {
    struct member first;
    uint32_t members;
};

void heat_map_start(struct heat_map *map, const struct run *run)
{
    *map = (struct heat_map){.seats_by_rank = !run->is_narrowed};
    uint64_t members = 0, ranks = run->size;
    for (size_t i = 0; i < run->count; i++) {
        int32_t rank = run->recordings[i]->rank;
        members += !i || rank == NO_RANK || rank != run->recordings[i - 1]->rank;
        map->seats_by_rank &= rank != NO_RANK;
        ranks = larger(ranks, (uint64_t)((int64_t)rank + 1));
    }
    map->seats = larger(map->seats_by_rank ? ranks : members, 1);
    map->seats_per_column = group_size(map->seats, MOST_COLUMNS);
    map->column_count = (map->seats + map->seats_per_column - 1) / map->seats_per_column;
    map->columns = allocate(map->column_count, sizeof *map->columns);
}

static void close_member(struct heat_map *map)
{
    uint64_t seat = map->seats_by_rank ? (uint64_t)map->member.rank : map->members - 1;
    uint64_t column = seat / map->seats_per_column;
    if (!map->members || column >= map->column_count)
        return;
    if (!map->columns[column].members++)
        map->columns[column].first = map->member;
    for (const struct heat_time *time = map->times; time < map->times + map->time_count; time++) {
        uint64_t place = map_pair(time->path, (uint32_t)column);
        if (!map_get(&map->cells_by_place, place)) {
            *APPEND(map->cells, map->cell_count) = (struct heat_cell){*time, *time, 0};
            map_set(&map->cells_by_place, place, (uint32_t)map->cell_count);
        }
        struct heat_cell *cell = &map->cells[map_get(&map->cells_by_place, place) - 1];
        cell->least = time->ns < cell->least.ns ? *time : cell->least;
        cell->most = time->ns > cell->most.ns ? *time : cell->most;
        cell->members++;
    }
}

void heat_map_add(struct heat_map *map, const struct survey *survey)
{
    if (survey->members != map->members)
        close_member(map);
    map->members = survey->members;
    map->member = survey->member;
    const struct totals *flat = &survey->member_flat;
    map->times = reallocate(map->times, flat->count + 1, sizeof *map->times);
    map->time_count = 0;
    for (size_t i = 0; i < flat->count; i++) {
        const struct row *row = &flat->rows[i];
        bool is_loose = is_loose_bound((double)row->elapsed_ns, (double)row->ceiling_ns);
        const char *bound = row->unsure_ns ? "at most " : is_loose ? "at least " : "";
        if (row->calls)
            map->times[map->time_count++] =
                (struct heat_time){row->path, elapsed_self_ns(row), bound, survey->member};
    }
}

void heat_map_free(struct heat_map *map)
{
    free(map->columns);
    free(map->cells);
    free(map->times);
    map_free(&map->cells_by_place);
}

struct heat_row {
    uint32_t path;
    const struct spread *spread;
};

struct picture {
    FILE *out;
    const struct heat_map *map;
    struct names *notes;
    double scale_ns; /* the distance from the mean that has the full colour */
};

static int longest_first(const void *a, const void *b)
{
    const struct heat_row *left = a, *right = b;
    int order = ORDER(right->spread->self.most_ns, left->spread->self.most_ns);
    return order ? order : ORDER(left->path, right->path);
}

static void begin_cell(const struct picture *picture, const char *look, size_t column)
{
    double width = 100.0 / (double)picture->map->column_count;
    fprintf(picture->out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"", look,
            (double)column * width, width);
}

static void draw_absence(const struct picture *picture, size_t column)
{
    const struct heat_column *ranks = &picture->map->columns[column];
    begin_cell(picture, "absent", column);
    fprintf(picture->out, "><title>%s</title></rect>",
            ranks->members ? "never entered" : "no recording");
    names_add(picture->notes, text_of("Hatched: never entered there, or there is no recording."));
}

/* Of several members, the one that is furthest from the mean: their own mean would hide it. */
static void draw_cell(const struct picture *picture, const struct heat_cell *cell, double mean_ns,
                      size_t column)
{
    const struct heat_map *map = picture->map;
    bool is_high = (double)cell->most.ns - mean_ns >= mean_ns - (double)cell->least.ns;
    struct heat_time time = is_high ? cell->most : cell->least;
    double heat = ((double)time.ns - mean_ns) / picture->scale_ns;
    struct figure figure = figure_duration((double)time.ns);
    begin_cell(picture, is_high ? "hot" : "cold", column);
    fprintf(picture->out, " fill-opacity=\"%.2f\"><title>", 0.75 * fmin(fabs(heat), 1));
    html_format(picture->out, "%s: %s%s", figure_member(time.at).text, time.bound, figure.text);
    if (cell->members < map->columns[column].members)
        fprintf(picture->out, " (%u of these %u entered)", cell->members,
                map->columns[column].members);
    fputs("</title></rect>", picture->out);
    if (map->column_count > COLUMNS_WITH_TEXT)
        return;
    fprintf(picture->out, "<text class=\"middle spare\" x=\"%.2f%%\" y=\"15\">",
            ((double)column + 0.5) * 100 / (double)map->column_count);
    html_printable(picture->out, figure.text);
    fputs("</text>", picture->out);
}

static void write_name(FILE *out, struct text name)
{
    char *whole = text_printable(name), *tip = html_shortened(whole, TIP_WIDTH);
    char *brief = html_shortened(whole, NAME_WIDTH);
    fputs("<span title=\"", out);
    html_printable(out, tip);
    fputs("\">", out);
    html_printable(out, brief);
    fputs("</span>", out);
    free(brief);
    free(tip);
    free(whole);
}

static void draw_row(const struct picture *picture, const struct survey *survey,
                     struct heat_row row)
{
    const struct heat_map *map = picture->map;
    const struct extremes *self = &row.spread->self;
    write_name(picture->out,
               row.path ? path_name(&survey->dictionary, row.path) : text_of(OUTSIDE_REGIONS));
    fputs("<svg role=\"img\" aria-label=\"", picture->out);
    html_format(picture->out, "from %s on %s to %s on %s",
                figure_duration((double)self->least_ns).text, figure_member(self->least_at).text,
                figure_duration((double)self->most_ns).text, figure_member(self->most_at).text);
    fputs("\">", picture->out);
    for (size_t column = 0; column < map->column_count; column++) {
        uint32_t found = map_get(&map->cells_by_place, map_pair(row.path, (uint32_t)column));
        if (found)
            draw_cell(picture, &map->cells[found - 1], row.spread->mean_self_ns, column);
        else
            draw_absence(picture, column);
    }
    fputs("</svg><span>", picture->out);
    html_format(picture->out, "%s", figure_duration(row.spread->mean_self_ns).text);
    fputs("</span>\n", picture->out);
}

static void draw_ticks(const struct picture *picture, const struct survey *survey)
{
    const struct heat_map *map = picture->map;
    size_t count = map->column_count;
    size_t stride = count <= COLUMNS_WITH_TEXT ? 1 : group_size(count, MOST_TICKS);
    fprintf(picture->out, "<small>%s</small><svg class=\"ticks\">", survey->ranks ? "rank" : "pid");
    for (size_t column = 0; column < count; column += stride) {
        struct member first = map->columns[column].first;
        if (map->seats_by_rank)
            first.rank = (int32_t)(column * map->seats_per_column);
        else if (!map->columns[column].members)
            continue;
        fprintf(picture->out,
                "<text class=\"tick middle%s\" x=\"%.2f%%\" y=\"15\">%s%" PRId64 "</text>",
                count > MOST_TICKS / 2 && column / stride % 2 ? " spare" : "",
                ((double)column + 0.5) * 100 / (double)count,
                first.rank == NO_RANK && survey->ranks ? "pid " : "",
                first.rank == NO_RANK ? (int64_t)first.pid : first.rank);
    }
    fputs("</svg><small>mean</small>\n", picture->out);
}

static void draw(struct picture picture, const struct survey *survey, const struct heat_row *rows,
                 size_t count)
{
    for (const struct heat_row *row = rows; row < rows + count; row++) {
        const struct spread *spread = row->spread;
        picture.scale_ns =
            fmax(picture.scale_ns, fmax((double)spread->self.most_ns - spread->mean_self_ns,
                                        spread->mean_self_ns - (double)spread->self.least_ns));
    }
    fprintf(picture.out,
            "<figure><figcaption>Self time by name, against its mean over the %s</figcaption>\n"
            "<div class=\"heat\">",
            survey->ranks == survey->members ? "ranks" : "processes");
    draw_ticks(&picture, survey);
    for (size_t i = 0; i < count; i++)
        draw_row(&picture, survey, rows[i]);
    struct figure scale = figure_duration(picture.scale_ns);
    fprintf(picture.out, "</div><div class=\"scale\">%s less <i></i> %s more</div></figure>\n",
            scale.text, scale.text);
}

void html_heat_map(struct html *html, struct heat_map *map, const struct survey *survey,
                   struct names *notes)
{
    if (survey->members < 2)
        return;
    close_member(map);
    const struct comparison *flat = &survey->flat;
    struct heat_row *rows = allocate(flat->count, sizeof *rows);
    size_t count = 0, regions = 0, shown = 0;
    for (size_t i = 0; i < flat->count; i++) {
        const struct row *row = &flat->sums.rows[i];
        regions += row_is_region(row);
        if (row_is_region(row) || (row->path == WHOLE_PROCESS && !survey->dictionary.root))
            rows[count++] = (struct heat_row){row->path, &flat->spreads[i]};
    }
    array_sort(rows, count, sizeof *rows, longest_first);
    double run_ns = (double)survey->wall_ns;
    while (shown < count && shown < MOST_ROWS &&
           (shown < LEAST_ROWS || (double)rows[shown].spread->self.most_ns >= SMALL_ROW * run_ns))
        shown++;
    if (regions)
        draw((struct picture){html->out, map, notes, fmax(LEAST_SCALE * run_ns, 1)}, survey, rows,
             shown);
    if (regions && map->seats_per_column > 1)
        add_note(notes,
                 string_format("A column stands for %" PRIu64 " %s, and shows the one that "
                               "is furthest from the mean.",
                               map->seats_per_column, survey->ranks ? "ranks" : "processes"));
    if (shown < count)
        add_note(notes,
                 string_format("Left out: %s, of at most %s anywhere.",
                               figure_counted(count - shown, "name", "names").text,
                               figure_duration((double)rows[shown].spread->self.most_ns).text));
    free(rows);
}
