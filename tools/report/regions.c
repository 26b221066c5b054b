#include "report/regions.h"

#include "analysis/messages/library_calls.h"
#include "analysis/regions/outline.h"
#include "reader/memory.h"
#include "report/metrics.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 25, BRIEF_ROWS = 8, SHARED_NAMES = 5 };
#define NOTABLE_SHARE 0.03

static const struct {
    const char *name;
    double ns;
} units[] = {{"Seconds", 1e9}, {"Milliseconds", 1e6}, {"Microseconds", 1e3}};

enum column {
    CALLS,
    TOTAL,
    SHARE,
    SELF,
    LIBRARY,
    DEVICE,
    ENERGY,
    PATHS,
    MEMBERS,
    THREADS,
    LEAST,
    MOST,
    STDEV,
    PER_CALL
};

struct sheet {
    const struct region_view *view;
    struct table table;
    bool shows[PER_CALL + 1];
};

struct region_view view_of_survey(const struct survey *survey, bool is_flat, struct names *notes)
{
    struct region_view view = {
        .comparison = is_flat ? &survey->flat : &survey->tree,
        .dictionary = &survey->dictionary,
        .notes = notes,
        .is_flat = is_flat,
        .hides_calls = true,
        .members = survey->members,
        .ranks = survey->ranks,
    };
    double longest_ns = 0;
    for (size_t i = 0; i < view.comparison->count; i++) {
        bool is_whole = view.comparison->sums.rows[i].path == WHOLE_PROCESS;
        if (is_whole)
            view.run_ns = view.comparison->spreads[i].mean_ns;
        if (!is_whole || !survey->dictionary.root)
            longest_ns = fmax(longest_ns, view.comparison->spreads[i].mean_ns);
    }
    while (view.unit + 1 < COUNT_OF(units) && longest_ns < units[view.unit].ns)
        view.unit++;
    return view;
}

bool view_has_regions(const struct region_view *view)
{
    for (size_t i = 0; i < view->comparison->count; i++)
        if (row_is_region(&view->comparison->sums.rows[i]))
            return true;
    return false;
}

bool view_has_own_regions(const struct region_view *view)
{
    for (size_t i = 0; i < view->comparison->count; i++) {
        const struct row *row = &view->comparison->sums.rows[i];
        if (row_is_region(row) && !view->dictionary->paths[row->path].library)
            return true;
    }
    return false;
}

static bool has_threads(const struct region_view *view)
{
    for (size_t i = 0; i < view->comparison->count; i++)
        if (view->comparison->spreads[i].most_threads > 1)
            return true;
    return false;
}

static const char *members_word(const struct region_view *view)
{
    return view->ranks == view->members ? "ranks" : "processes";
}

const char *view_unit_name(const struct region_view *view)
{
    return units[view->unit].name;
}

void write_region_legend(const struct page *page, const struct region_view *view)
{
    page_say(page, 0, "%s%s%s.%s", units[view->unit].name, view->members > 1 ? ", mean over " : "",
             view->members > 1 ? members_word(view) : "",
             has_threads(view) ? " Times count overlapping threads once; the rest sums all." : "");
}

struct figure time_figure(const struct region_view *view, double ns)
{
    return figure_fixed(ns / units[view->unit].ns, 3);
}

struct figure share_figure(double ns, double run_ns)
{
    return run_ns > 0 ? figure_fixed(100 * ns / run_ns, 1) : figure_format("%s", "-");
}

/* The ranks are padded, so that the times line up. */
struct figure extreme_figure(const struct region_view *view, uint64_t ns, struct member at)
{
    struct figure time = time_figure(view, (double)ns);
    if (at.rank == NO_RANK)
        return figure_format("%s@%s%u", time.text, view->ranks ? "pid" : "", at.pid);
    int digits = snprintf(NULL, 0, "%u", view->ranks - 1);
    return figure_format("%s@%-*d", time.text, digits, at.rank);
}

static struct mention library_heading(const struct region_view *view)
{
    uint32_t library = library_of_run(view->dictionary);
    return mention(library == SEVERAL_LIBRARIES ? text_of("libraries")
                                                : names_text(&view->dictionary->names, library));
}

static struct figure library_figure(const struct region_view *view, const struct row *row,
                                    const struct spread *spread)
{
    if (!row->library_ns || view->dictionary->paths[row->path].library)
        return (struct figure){""};
    return time_figure(view, (double)row->library_ns / spread->members);
}

static struct figure device_figure(const struct region_view *view, const struct row *row,
                                   const struct spread *spread)
{
    struct reading time = device_time_reading(&row->device);
    if (!time.value && !(row->device.is_traced && row->device.is_unfinished))
        return (struct figure){""};
    names_add(view->notes,
              text_of("device = the time of the kernels and copies that it launched."));
    return figure_marked(time, time_figure(view, (double)time.value / fmax(spread->traced, 1)),
                         view->notes);
}

static struct figure energy_figure(const struct region_view *view, const struct row *row,
                                   const struct spread *spread)
{
    struct reading energy = energy_reading(&row->device);
    return figure_marked(energy,
                         figure_quantity(energy.value / fmax(spread->charged, 1), text_of("J")),
                         view->notes);
}

static struct figure figure_in(enum column column, const struct region_view *view,
                               const struct row *row, const struct spread *spread)
{
    const struct path *path = &view->dictionary->paths[row->path];
    switch (column) {
    case CALLS:
        return figure_calls((double)row->calls / spread->members);
    case TOTAL:
        return time_figure(view, spread->mean_ns);
    case SHARE:
        return share_figure(spread->mean_ns,
                            view->members > 1 ? spread->mean_wall_ns : view->run_ns);
    case SELF:
        return time_figure(view, spread->mean_self_ns);
    case LIBRARY:
        return library_figure(view, row, spread);
    case DEVICE:
        return device_figure(view, row, spread);
    case ENERGY:
        return energy_figure(view, row, spread);
    case PATHS:
        return figure_format("%.0u%s", path->namesakes, row->is_recursive ? "*" : "");
    case MEMBERS:
        if (spread->members == view->members)
            return (struct figure){""};
        return figure_format("%u of %u", spread->members, view->members);
    case THREADS:
        return spread->most_threads > 1 ? figure_calls((double)spread->most_threads)
                                        : (struct figure){""};
    case LEAST:
        return extreme_figure(view, spread->time.least_ns, spread->time.least_at);
    case MOST:
        return extreme_figure(view, spread->time.most_ns, spread->time.most_at);
    case STDEV:
        return time_figure(view, spread_deviation_ns(spread));
    default: /* Nested calls have no time of their own to divide. */
        return row->is_recursive ? (struct figure){""}
                                 : figure_duration((double)row->time_ns / (double)row->calls);
    }
}

/* Without a figure for any region, a footnote gives the reason. */
static bool shows_energy(const struct region_view *view)
{
    const char *reason = NULL;
    for (size_t i = 0; i < view->comparison->count; i++) {
        const struct row *row = &view->comparison->sums.rows[i];
        if (row_is_region(row) && row->device.is_charged)
            return true;
        if (row_is_region(row) && !reason)
            reason = row->device.energy_reason;
    }
    if (reason) {
        char *printable = text_printable(text_of(reason));
        add_note(view->notes, string_format("No energy by region: %s.", printable));
        free(printable);
    }
    return false;
}

static struct sheet start_sheet(const struct region_view *view, const char *title, bool is_full)
{
    const char *least = view->ranks ? "min@rank" : "min@pid";
    const char *most = view->ranks ? "max@rank" : "max@pid";
    const struct mention library = library_heading(view);
    const char *const headings[] = {"calls",   "total",      "%run",
                                    "self",    library.text, "device",
                                    "energy",  "paths",      members_word(view),
                                    "threads", least,        most,
                                    "stdev",   "per call"};
    struct sheet sheet = {.view = view, .table.title = title};
    for (enum column column = CALLS; column <= PER_CALL; column++) {
        bool is_spread = column >= LEAST && column <= STDEV;
        sheet.shows[column] = (column != PATHS || view->is_flat) &&
                              (column != ENERGY || shows_energy(view)) &&
                              (!is_spread || view->members > 1) && (column < STDEV || is_full);
        table_add_column(&sheet.table, headings[column], column >= STDEV);
    }
    return sheet;
}

/* A root that the user chose may be on several paths, so it is shown with its own. */
static void add_label(struct sheet *sheet, uint32_t path, size_t depth)
{
    const struct dictionary *dictionary = sheet->view->dictionary;
    if (path == WHOLE_PROCESS) {
        table_add_row(&sheet->table, text_of("total"), depth);
    } else if (depth) {
        table_add_row(&sheet->table, path_name(dictionary, path), depth);
    } else {
        struct text whole = path_joined(dictionary, path);
        table_add_row(&sheet->table, whole, depth);
        text_free(whole);
    }
}

/* Returns false for a row that only stands for a caller on another thread. */
static bool add_row(struct sheet *sheet, size_t index, size_t depth)
{
    const struct region_view *view = sheet->view;
    const struct row *row = &view->comparison->sums.rows[index];
    add_label(sheet, row->path, depth);
    if (!row->calls)
        return false;
    for (enum column column = CALLS; column <= PER_CALL; column++) {
        struct figure figure = {""};
        if (sheet->shows[column])
            figure = figure_in(column, view, row, &view->comparison->spreads[index]);
        table_add_cell(&sheet->table, figure.text);
    }
    if (row->is_recursive && view->is_flat)
        names_add(view->notes, text_of("* nested in itself: its time is counted once."));
    return true;
}

/* By name, rows overlap, so only their self times add up. */
static void add_fold(struct sheet *sheet, const struct outline_line *line)
{
    const struct region_view *view = sheet->view;
    double percent = floor(100 * line->longest_ns / fmax(view->run_ns, 1)) + 1;
    struct figure label = figure_format("%zu more under %.0f%%", line->folded, percent);
    table_add_row(&sheet->table, text_of(label.text), line->depth);
    table_mark_summary(&sheet->table);
    table_add_cell(&sheet->table, "");
    table_add_cell(&sheet->table, view->is_flat ? "" : time_figure(view, line->time_ns).text);
    table_add_cell(&sheet->table,
                   view->is_flat ? "" : share_figure(line->time_ns, view->run_ns).text);
    table_add_cell(&sheet->table, view->is_flat ? time_figure(view, line->self_ns).text : "");
    names_add(view->notes, text_of(FOLDED_NOTE));
}

void write_region_table(const struct page *page, const struct region_view *view)
{
    size_t rows = page_rows(page, page->is_brief ? BRIEF_ROWS : USUAL_ROWS);
    size_t budget = page->shows_all ? SIZE_MAX : rows;
    bool has_regions = view_has_own_regions(view);
    bool hides_calls = view->hides_calls && !page->shows_all;
    struct outline outline = outline_of(view->comparison, view->dictionary, budget,
                                        page->is_brief ? 1 : NOTABLE_SHARE, hides_calls);
    if (hides_calls && library_of_run(view->dictionary) && has_regions)
        add_note(view->notes,
                 string_format("%s = time in its calls, which --all lists in each region.",
                               library_heading(view).text));
    struct sheet sheet = start_sheet(view, view->is_flat ? "by name" : "region", !page->is_brief);
    sheet.table.second_part = sheet.table.column_count;
    struct metric_columns metrics =
        metric_columns_add(&sheet.table, view->dictionary, page, has_regions, view->notes);
    for (size_t i = 0; i < outline.count; i++) {
        const struct outline_line *line = &outline.lines[i];
        if (line->folded)
            add_fold(&sheet, line);
        else if (add_row(&sheet, line->row, line->depth))
            metric_cells_add(&sheet.table, &metrics, &view->comparison->sums.rows[line->row],
                             &view->comparison->spreads[line->row], view->notes);
    }
    table_finish(&sheet.table, page);
    free(metrics.items);
    free(outline.lines);
}

void write_shared_names(const struct page *page, const struct region_view *view)
{
    struct sheet sheet = start_sheet(view, "By name, all paths", false);
    size_t *order = comparison_order(view->comparison, view->dictionary);
    for (size_t i = 0; i < view->comparison->count; i++) {
        const struct row *row = &view->comparison->sums.rows[order[i]];
        const struct path *path = &view->dictionary->paths[row->path];
        if (row_is_region(row) && path->namesakes > 1 && !path->library &&
            (sheet.table.row_count < SHARED_NAMES || page->shows_all))
            add_row(&sheet, order[i], 0);
    }
    if (sheet.table.row_count)
        putc('\n', page->out);
    table_finish(&sheet.table, page);
    free(order);
}
