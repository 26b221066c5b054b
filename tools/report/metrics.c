#include "report/metrics.h"

#include "analysis/regions/formulas.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_COUNTS = 8 };
#define NOTABLE_ERROR 0.05

/* Each event may go by either name. Without a divisor, it is divided by the region's time. */
static const struct ratio {
    const char *heading, *meaning, *events[2], *divisors[2];
    double factor;
} ratios[] = {
    {"CPUs", "busy cores, from task-clock", {"task-clock"}, {0}, 1},
    {"IPC", "instructions per cycle", {"instructions"}, {"cycles", "cpu-cycles"}, 1},
    {"%miss", "cache-misses per 100 references", {"cache-misses"}, {"cache-references"}, 100},
    {"%mispred",
     "branch-misses per 100 branches",
     {"branch-misses"},
     {"branches", "branch-instructions"},
     100},
};

void add_note(struct names *notes, char *note)
{
    names_add(notes, text_of(note));
    free(note);
}

static bool find_counter(const struct dictionary *dictionary, const char *const names[2],
                         uint32_t *metric)
{
    for (*metric = 0; *metric < dictionary->metric_count; ++*metric) {
        struct text name = metric_name(dictionary, *metric);
        if (dictionary->metrics[*metric].was_counted &&
            (text_is(name, names[0]) || (names[1] && text_is(name, names[1]))))
            return true;
    }
    return false;
}

static void add_ratios(struct metric_columns *columns, struct table *table, struct names *notes)
{
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
        struct metric_column column = {.form = *ratio->divisors ? AS_RATIO : AS_CPUS,
                                       .factor = ratio->factor};
        if (formula_named(columns->dictionary, text_of(ratio->heading)) ||
            !find_counter(columns->dictionary, ratio->events, &column.metric) ||
            (column.form == AS_RATIO &&
             !find_counter(columns->dictionary, ratio->divisors, &column.divisor)))
            continue;
        *APPEND(columns->items, columns->count) = column;
        table_add_column(table, ratio->heading, false);
        add_note(notes, string_format("%s = %s.", ratio->heading, ratio->meaning));
    }
}

void note_formula(struct names *notes, const struct dictionary *dictionary,
                  const struct formula *formula)
{
    struct text help = names_text(&dictionary->names, formula->help);
    help.length -= help.length && help.bytes[help.length - 1] == '.';
    char *meaning = text_printable(help);
    if (*meaning)
        add_note(notes, string_format("%s = %s.",
                                      mention(names_text(&dictionary->names, formula->name)).text,
                                      meaning));
    free(meaning);
}

static bool is_of_node(const struct metric_column *column, const struct dictionary *dictionary)
{
    if (column->form == AS_FORMULA)
        return formula_is_of_node(&dictionary->formulas[column->metric], dictionary);
    return dictionary->metrics[column->metric].is_of_node;
}

static void add_formulas(struct metric_columns *columns, struct table *table, bool is_brief,
                         struct names *notes)
{
    const struct dictionary *dictionary = columns->dictionary;
    for (uint32_t i = 0; i < dictionary->formula_count; i++) {
        struct metric_column column = {.form = AS_FORMULA, .metric = i};
        if (!formula_applies(&dictionary->formulas[i], dictionary, IN_REGIONS) ||
            (is_brief && is_of_node(&column, dictionary)))
            continue;
        *APPEND(columns->items, columns->count) = column;
        table_add_column(table,
                         mention(names_text(&dictionary->names, dictionary->formulas[i].name)).text,
                         false);
        note_formula(notes, dictionary, &dictionary->formulas[i]);
    }
}

bool is_left_to_formulas(const struct dictionary *dictionary, uint32_t metric, bool shows_all,
                         struct names *notes)
{
    if (shows_all || !metric_is_input(dictionary, metric))
        return false;
    names_add(notes, text_of(INPUTS_NOTE));
    return true;
}

static void add_rates(struct metric_columns *columns, struct table *table, bool shows_all,
                      struct names *notes)
{
    const struct dictionary *dictionary = columns->dictionary;
    size_t counts = 0;
    for (uint32_t metric = 0; metric < dictionary->metric_count; metric++) {
        if (!dictionary->metrics[metric].is_count || (++counts > SHOWN_COUNTS && !shows_all))
            continue;
        *APPEND(columns->items, columns->count) =
            (struct metric_column){.form = AS_RATE, .metric = metric};
        char *heading = string_format("%s/s", mention(metric_name(dictionary, metric)).text);
        table_add_column(table, heading, false);
        free(heading);
    }
    if (counts > SHOWN_COUNTS && !shows_all)
        add_note(notes, string_format("--all shows the rates of all %zu counts.", counts));
}

struct metric_columns metric_columns_add(struct table *table, const struct dictionary *dictionary,
                                         const struct page *page, bool has_regions,
                                         struct names *notes)
{
    const bool shows_all = page->shows_all;
    struct metric_columns columns = {.dictionary = dictionary};
    if (has_regions)
        add_ratios(&columns, table, notes);
    bool has_cpus = columns.count && columns.items->form == AS_CPUS;
    add_formulas(&columns, table, page->is_brief, notes);
    add_rates(&columns, table, shows_all, notes);
    for (uint32_t metric = 0; metric < dictionary->metric_count; metric++) {
        if (!(dictionary->metrics[metric].was_counted ||
              dictionary->metrics[metric].is_in_regions) ||
            (has_cpus && metric == columns.items->metric && !shows_all) ||
            (page->is_brief && dictionary->metrics[metric].is_of_node) ||
            is_left_to_formulas(dictionary, metric, shows_all, notes))
            continue;
        *APPEND(columns.items, columns.count) =
            (struct metric_column){.form = AS_VALUE, .metric = metric};
        char *heading = text_printable(metric_name(dictionary, metric));
        table_add_column(table, heading, false);
        free(heading);
    }
    return columns;
}

/* As uncertain as the worse of the two. */
static struct reading divided(struct reading dividend, struct reading divisor)
{
    struct reading quotient = divisor.standing > dividend.standing ? divisor : dividend;
    if (quotient.standing == ABSENT)
        return quotient;
    if (divisor.value <= 0)
        return (struct reading){ABSENT, .reason = text_of("it would be a division by zero")};
    quotient.value = dividend.value / divisor.value;
    return quotient;
}

/* task-clock runs while counters are being read, and a region's time does not. */
static struct reading as_cpus(struct reading cpus, const struct row *row, long double most)
{
    if (cpus.standing == ABSENT)
        return cpus;
    if (row->read_ns > row->time_ns)
        return (struct reading){ABSENT,
                                .reason = text_of("its calls are shorter than a counter read")};
    if (cpus.standing == MEASURED && ((double)row->read_ns > NOTABLE_ERROR * (double)row->time_ns ||
                                      cpus.value > (1 + NOTABLE_ERROR) * most)) {
        cpus.standing = ESTIMATED;
        cpus.reason = text_of("task-clock includes time spent reading counters");
    }
    cpus.value = fminl(cpus.value, most);
    return cpus;
}

static struct reading reading_in(const struct metric_column *column, const struct row *row,
                                 const struct spread *spread, const struct dictionary *dictionary)
{
    if (column->form == AS_FORMULA)
        return formula_in_region(&dictionary->formulas[column->metric], dictionary, row);
    struct reading reading = comparison_reading(row, dictionary, column->metric);
    if (column->form == AS_VALUE)
        return reading;
    struct reading time = comparison_time(row, column->metric);
    if (column->form == AS_RATIO)
        return divided(reading,
                       comparison_reading_over(row, dictionary, column->divisor, time.value));
    if (column->form == AS_RATE)
        time.value /= 1e9;
    reading = reading_timed(divided(reading, time), time);
    if (column->form != AS_CPUS)
        return reading;
    bool is_of_process = dictionary->metrics[column->metric].is_of_process;
    return as_cpus(reading, row, is_of_process ? HUGE_VALL : spread->most_slots);
}

static struct figure figure_in(const struct metric_column *column, struct reading reading,
                               const struct dictionary *dictionary)
{
    if (column->form == AS_CPUS || column->form == AS_RATIO)
        return figure_fixed((double)reading.value * column->factor, 2);
    uint32_t unit = column->form == AS_FORMULA ? dictionary->formulas[column->metric].unit
                                               : dictionary->metrics[column->metric].unit;
    return figure_quantity(reading.value, names_text(&dictionary->names, unit));
}

struct figure figure_marked(struct reading reading, struct figure figure, struct names *notes)
{
    if (reading.standing == MEASURED)
        return figure;
    char mark = reading.standing == ABSENT ? '-' : '~', *reason = text_printable(reading.reason);
    add_note(notes, string_format("%c %s: %s.", mark, standing_name(reading.standing), reason));
    free(reason);
    return figure_format("%c%s", mark, reading.standing == ABSENT ? "" : figure.text);
}

static bool is_of_device(const struct metric_column *column, const struct dictionary *dictionary)
{
    if (column->form == AS_FORMULA)
        return formula_is_of_device(&dictionary->formulas[column->metric], dictionary);
    return dictionary->metrics[column->metric].is_of_device;
}

/* A thread's counters are read only in the program's regions, a device's only where it had work,
 * and a count belongs only where it was made. */
static bool is_blank(const struct metric_column *column, const struct row *row,
                     const struct dictionary *dictionary)
{
    if (column->form == AS_RATE)
        return !row_find(row, column->metric);
    if (is_of_device(column, dictionary))
        return row->device.is_traced && !row->device.calls[KERNELS] && !row->device.measurements;
    return (row->path == WHOLE_PROCESS || dictionary->paths[row->path].library) &&
           !is_of_node(column, dictionary);
}

bool metric_column_reading(const struct metric_column *column, const struct row *row,
                           const struct spread *spread, const struct dictionary *dictionary,
                           struct reading *reading)
{
    if (is_blank(column, row, dictionary))
        return false;
    *reading = reading_in(column, row, spread, dictionary);
    return true;
}

void metric_cells_add(struct table *table, const struct metric_columns *columns,
                      const struct row *row, const struct spread *spread, struct names *notes)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct metric_column *column = &columns->items[i];
        struct figure figure = {""};
        struct reading reading;
        if (metric_column_reading(column, row, spread, columns->dictionary, &reading))
            figure = figure_marked(reading, figure_in(column, reading, columns->dictionary), notes);
        table_add_cell(table, figure.text);
    }
}
