/* The text report's tables of kernels, of their counters, and of copies. */
#include "analysis/regions/formulas.h"
#include "analysis/sampling/demangle.h"
#include "reader/memory.h"
#include "report/labels.h"
#include "report/metrics.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 15, BRIEF_ROWS = 5, ROOM_FOR_FIGURES = 44 };
enum { USUAL_COUNTERS = 32, COUNTERS_BESIDE_FORMULAS = 12 };

enum column { CALLS, TOTAL, KERNEL_SHARE, SHARE, BYTES, BANDWIDTH, PER_CALL, MOST, COLUMNS };

/* The kernels, or the copies and fills, longest first. */
struct list {
    const struct page *page;
    const struct survey *survey;
    struct names *notes;
    bool is_kernels;
    const struct work **items;
    size_t count, shown;
    struct lines labels; /* of those that are shown; empty if names are shown whole */
    long double total_ns;
};

static size_t label_room(const struct page *page)
{
    return larger(capped_difference(page->width, ROOM_FOR_FIGURES), page->width * 2 / 5);
}

static struct text name_of(const struct list *list, size_t index)
{
    return demangled(names_text(&list->survey->dictionary.names, list->items[index]->symbol));
}

static void choose(struct list *list)
{
    const struct work_table *all = &list->survey->fleet.work;
    list->items = allocate(all->count, sizeof(struct work *));
    for (size_t i = 0; i < all->count; i++) {
        if ((work_class_of(all->items[i].category) == KERNELS) != list->is_kernels)
            continue;
        list->items[list->count++] = &all->items[i];
        list->total_ns += all->items[i].time_ns;
    }
    size_t budget = page_rows(list->page, list->page->is_brief ? BRIEF_ROWS : USUAL_ROWS);
    list->shown = list->page->shows_all || list->count <= budget + 1 ? list->count : budget;
    if (list->page->shows_all || !list->is_kernels)
        return;
    struct text *names = allocate(list->shown, sizeof *names);
    for (size_t i = 0; i < list->shown; i++)
        names[i] = name_of(list, i);
    list->labels = kernel_labels(names, list->shown, label_room(list->page));
    free(names);
}

static void add_label(struct table *table, const struct list *list, size_t index)
{
    if (list->labels.count)
        table_add_printable_row(table, list->labels.items[index]);
    else
        table_add_row(table, name_of(list, index), 0);
}

static struct figure percent_figure(long double part, long double whole)
{
    return whole > 0 ? figure_fixed((double)(100 * part / whole), 1) : figure_format("%s", "-");
}

static struct figure figure_in(enum column column, const struct list *list, const struct work *work)
{
    const struct fleet *fleet = &list->survey->fleet;
    double members = fleet->working_members;
    struct reading standing = work_standing(work, fleet->doubt);
    struct figure none = {""};
    if (!work->calls)
        return column == CALLS ? figure_marked(standing, none, list->notes) : none;
    switch (column) {
    case CALLS:
        return figure_calls((double)work->calls / members);
    case TOTAL:
        return figure_marked(standing, figure_duration((double)work->time_ns / members),
                             list->notes);
    case KERNEL_SHARE:
        return list->is_kernels ? percent_figure(work->time_ns, list->total_ns) : none;
    case SHARE:
        return isnan(fleet->traced_ns) ? none : percent_figure(work->time_ns, fleet->traced_ns);
    case BYTES:
        return work->sized_calls ? figure_quantity(work_bytes(work) / members, text_of("B")) : none;
    case BANDWIDTH:
        return work->sized_calls ? figure_quantity(work_bytes_per_second(work), text_of("B/s"))
                                 : none;
    case PER_CALL:
        return figure_duration((double)work->time_ns / (double)work->calls);
    default:
        return list->is_kernels && !list->page->is_brief ? figure_duration((double)work->max_ns)
                                                         : none;
    }
}

static void add_fold(struct table *table, const struct list *list)
{
    struct work rest = {0};
    for (size_t i = list->shown; i < list->count; i++) {
        rest.calls = capped_sum(rest.calls, list->items[i]->calls);
        rest.time_ns = capped_sum(rest.time_ns, list->items[i]->time_ns);
    }
    table_add_printable_row(table, figure_format("%zu more", list->count - list->shown).text);
    table_mark_summary(table);
    for (enum column column = CALLS; column <= SHARE; column++)
        table_add_cell(table, figure_in(column, list, &rest).text);
    names_add(list->notes, text_of(FOLDED_NOTE));
}

static struct figure title_of(const struct list *list, const char *what)
{
    const struct survey *survey = list->survey;
    if (survey->members == 1)
        return figure_format("%s", what);
    return figure_format("%s, per %s", what, survey->ranks == survey->members ? "rank" : "process");
}

static void write_times(const struct list *list)
{
    const char *share = list->survey->fleet.has_windows ? "%traced" : "%run";
    const char *const headings[COLUMNS] = {"calls", "total",     "%kernels", share,
                                           "bytes", "bandwidth", "per call", "max"};
    struct figure title = title_of(list, list->is_kernels ? "Kernels" : "Copies and fills");
    struct table table = {.title = title.text,
                          .label_room = list->labels.count ? label_room(list->page) : 0};
    for (enum column column = CALLS; column < COLUMNS; column++)
        table_add_column(&table, headings[column], column >= PER_CALL);
    for (size_t i = 0; i < list->shown; i++) {
        add_label(&table, list, i);
        for (enum column column = CALLS; column < COLUMNS; column++)
            table_add_cell(&table, figure_in(column, list, list->items[i]).text);
    }
    if (list->shown < list->count)
        add_fold(&table, list);
    putc('\n', list->page->out);
    table_finish(&table, list->page);
}

/* A formula, or else a counter. */
struct counter_column {
    const struct formula *formula;
    uint32_t metric, unit;
};

static bool is_listed(const struct list *list, uint32_t metric)
{
    const struct dictionary *dictionary = &list->survey->dictionary;
    return dictionary->metrics[metric].is_in_kernels &&
           !is_left_to_formulas(dictionary, metric, list->page->shows_all, list->notes);
}

/* Dozens of counters would bury the formulas. */
static size_t counters_to_show(const struct list *list, bool has_formulas)
{
    size_t all = 0;
    for (uint32_t i = 0; i < list->survey->dictionary.metric_count; i++)
        all += is_listed(list, i);
    if (list->page->shows_all || all <= (has_formulas ? COUNTERS_BESIDE_FORMULAS : USUAL_COUNTERS))
        return all;
    size_t shown = has_formulas ? 0 : USUAL_COUNTERS;
    add_note(list->notes, string_format("--all shows %zu more counters of kernels.", all - shown));
    return shown;
}

static struct counter_column *add_counter_columns(struct table *table, const struct list *list)
{
    const struct dictionary *dictionary = &list->survey->dictionary;
    struct counter_column *columns =
        allocate(dictionary->formula_count + dictionary->metric_count, sizeof *columns);
    for (size_t i = 0; i < dictionary->formula_count; i++) {
        const struct formula *formula = &dictionary->formulas[i];
        if (!formula_applies(formula, dictionary, IN_KERNELS))
            continue;
        columns[table->column_count] = (struct counter_column){formula, .unit = formula->unit};
        table_add_column(table, mention(names_text(&dictionary->names, formula->name)).text, false);
        note_formula(list->notes, dictionary, formula);
    }
    size_t room = counters_to_show(list, table->column_count);
    for (uint32_t i = 0; room && i < dictionary->metric_count; i++) {
        if (!is_listed(list, i))
            continue;
        room--;
        columns[table->column_count] =
            (struct counter_column){NULL, i, dictionary->metrics[i].unit};
        char *heading = text_printable(metric_name(dictionary, i));
        table_add_column(table, heading, false);
        free(heading);
    }
    return columns;
}

static void write_counters(const struct list *list)
{
    const struct dictionary *dictionary = &list->survey->dictionary;
    uint32_t members = list->survey->fleet.working_members;
    struct figure title = title_of(list, "Kernel counters");
    struct table table = {.title = title.text,
                          .label_room = list->labels.count ? label_room(list->page) : 0};
    struct counter_column *columns = add_counter_columns(&table, list);
    for (size_t i = 0; table.column_count && i < list->shown; i++) {
        add_label(&table, list, i);
        for (const struct counter_column *column = columns; column < columns + table.column_count;
             column++) {
            struct reading reading =
                column->formula ? work_formula(list->items[i], dictionary, column->formula, members)
                                : work_counter(list->items[i], dictionary, column->metric, members);
            struct figure figure =
                figure_quantity(reading.value, names_text(&dictionary->names, column->unit));
            table_add_cell(&table, figure_marked(reading, figure, list->notes).text);
        }
    }
    if (table.row_count)
        putc('\n', list->page->out);
    table_finish(&table, list->page);
    free(columns);
}

static void write_list(struct list list)
{
    choose(&list);
    if (list.count)
        write_times(&list);
    if (list.count && list.is_kernels && !list.page->is_brief)
        write_counters(&list);
    lines_free(&list.labels);
    free(list.items);
}

void write_work_tables(const struct page *page, const struct survey *survey, struct names *notes)
{
    write_list((struct list){page, survey, notes, .is_kernels = true});
    write_list((struct list){page, survey, notes, .is_kernels = false});
}
