#include "export/report_metrics.h"

#include "export/report_figures.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_COUNTS = 8 };
#define NOTABLE_ERROR 0.05

/* Each event may go by either name. Without a divisor, it is divided by the region's time. */
static const struct formula {
    const char *heading, *meaning, *events[2], *divisors[2];
    double factor;
} formulas[] = {
    {"CPUs", "busy cores, from task-clock", {"task-clock"}, {0}, 1},
    {"IPC", "instructions per cycle", {"instructions"}, {"cycles", "cpu-cycles"}, 1},
    {"%miss", "cache-misses per 100 references", {"cache-misses"}, {"cache-references"}, 100},
    {"%mispred",
     "branch-misses per 100 branches",
     {"branch-misses"},
     {"branches", "branch-instructions"},
     100},
};

static void add_note(struct names *notes, char *note)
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

static void add_formulas(struct metric_columns *columns, struct table *table, struct names *notes)
{
    for (const struct formula *formula = formulas; formula < formulas + COUNT_OF(formulas);
         formula++) {
        struct metric_column column = {.form = *formula->divisors ? AS_RATIO : AS_CPUS,
                                       .factor = formula->factor};
        if (!find_counter(columns->dictionary, formula->events, &column.metric) ||
            (column.form == AS_RATIO &&
             !find_counter(columns->dictionary, formula->divisors, &column.divisor)))
            continue;
        *APPEND(columns->items, columns->count) = column;
        table_add_column(table, formula->heading, false);
        add_note(notes, string_format("%s = %s.", formula->heading, formula->meaning));
    }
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
                                         bool shows_all, struct names *notes)
{
    struct metric_columns columns = {.dictionary = dictionary};
    add_formulas(&columns, table, notes);
    bool has_cpus = columns.count && columns.items->form == AS_CPUS;
    add_rates(&columns, table, shows_all, notes);
    for (uint32_t metric = 0; metric < dictionary->metric_count; metric++) {
        if (!dictionary->metrics[metric].was_counted ||
            (has_cpus && metric == columns.items->metric && !shows_all))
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
static struct reading as_cpus(struct reading cpus, const struct row *row,
                              const struct spread *spread)
{
    if (cpus.standing == ABSENT)
        return cpus;
    if (row->read_ns > row->time_ns)
        return (struct reading){ABSENT,
                                .reason = text_of("its calls are shorter than a counter read")};
    long double most = spread->most_slots;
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
    struct reading reading = comparison_reading(row, dictionary, column->metric);
    if (column->form == AS_VALUE)
        return reading;
    if (column->form == AS_RATIO)
        return divided(reading, comparison_reading(row, dictionary, column->divisor));
    double time = column->form == AS_RATE ? spread->mean_ns / 1e9 : spread->mean_ns;
    reading = divided(reading, (struct reading){MEASURED, .value = time});
    return column->form == AS_CPUS ? as_cpus(reading, row, spread) : reading;
}

static struct figure figure_in(const struct metric_column *column, struct reading reading,
                               const struct dictionary *dictionary)
{
    if (column->form == AS_CPUS || column->form == AS_RATIO)
        return figure_fixed((double)reading.value * column->factor, 2);
    return figure_quantity(
        reading.value, names_text(&dictionary->names, dictionary->metrics[column->metric].unit));
}

void metric_cells_add(struct table *table, const struct metric_columns *columns,
                      const struct row *row, const struct spread *spread, struct names *notes)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct metric_column *column = &columns->items[i];
        /* Counters are read only in regions, and a count belongs only where it was made. */
        if (column->form == AS_RATE ? !row_find(row, column->metric) : row->path == WHOLE_PROCESS) {
            table_add_cell(table, "");
            continue;
        }
        struct reading reading = reading_in(column, row, spread, columns->dictionary);
        const char *mark = reading.standing == MEASURED ? ""
                           : reading.standing == ABSENT ? "-"
                                                        : "~";
        struct figure figure = {""};
        if (reading.standing != ABSENT)
            figure = figure_in(column, reading, columns->dictionary);
        table_add_cell(table, figure_format("%s%s", mark, figure.text).text);
        if (*mark) {
            char *reason = text_printable(reading.reason);
            add_note(notes,
                     string_format("%s %s: %s.", mark, standing_name(reading.standing), reason));
            free(reason);
        }
    }
}

static bool is_unmeasured(const struct metric *metric)
{
    return !metric->is_count && !metric->was_counted;
}

bool repeats_unmeasured(const struct dictionary *dictionary, const char *remark)
{
    for (uint32_t i = 0; i < dictionary->metric_count; i++) {
        struct text reason = names_text(&dictionary->names, dictionary->metrics[i].reason);
        if (is_unmeasured(&dictionary->metrics[i]) && reason.length &&
            strstr(remark, reason.bytes) && strstr(remark, metric_name(dictionary, i).bytes))
            return true;
    }
    return false;
}

void write_unmeasured(const struct page *page, const struct dictionary *dictionary)
{
    struct names reasons = {0};
    struct lines lists = {0}; /* of the metrics that share each reason */
    for (uint32_t i = 0; i < dictionary->metric_count; i++) {
        if (!is_unmeasured(&dictionary->metrics[i]))
            continue;
        uint32_t number =
            names_add(&reasons, names_text(&dictionary->names, dictionary->metrics[i].reason));
        if (number > lists.count)
            lines_add(&lists, "%s", mention(metric_name(dictionary, i)).text);
        else
            string_append(&lists.items[number - 1], ", %s",
                          mention(metric_name(dictionary, i)).text);
    }
    for (size_t i = 0; i < lists.count; i++) {
        char *reason = text_printable(reasons.texts[i]);
        page_say(page, 2, "Not measured: %s (%s).", lists.items[i],
                 *reason ? reason : "its backend gave no reason");
        free(reason);
    }
    lines_free(&lists);
    names_free(&reasons);
}
