#include "diff/quantity.h"

#include "analysis/regions/formulas.h"

#include <math.h>
#include <stdlib.h>

#define RECORDED_PREFIX "metric:"

static const struct {
    const char *name, *unit;
    bool is_sum;
} built_in[OF_RECORDED] = {
    [OF_TIME] = {"time", "ns", true},          [OF_MAX_TIME] = {"max-time", "ns", true},
    [OF_SELF] = {"self", "ns", true},          [OF_CALLS] = {"calls", "", true},
    [OF_PER_CALL] = {"per-call", "ns", false}, [OF_DEVICE_TIME] = {"device", "ns", true},
    [OF_ENERGY] = {"energy", "J", true},
};

struct quantity quantity_named(const char *word)
{
    struct quantity quantity = {.kind = OF_RECORDED, .word = word, .better = BETTER_UNKNOWN};
    for (enum quantity_kind kind = OF_TIME; kind < OF_RECORDED; kind++) {
        names_add(&quantity.offered, text_of(built_in[kind].name));
        if (strcmp(word, built_in[kind].name) != 0)
            continue;
        quantity.kind = kind;
        quantity.is_found = true;
        quantity.is_sum = built_in[kind].is_sum;
        quantity.better = BETTER_LOWER;
        quantity.unit = text_copy(text_of(built_in[kind].unit));
    }
    if (strncmp(word, RECORDED_PREFIX, strlen(RECORDED_PREFIX)) == 0)
        quantity.word += strlen(RECORDED_PREFIX);
    return quantity;
}

void quantity_free(struct quantity *quantity)
{
    text_free(quantity->unit);
    names_free(&quantity->offered);
}

bool quantity_needs_timeline(const struct quantity *quantity)
{
    return quantity->kind >= OF_DEVICE_TIME;
}

bool quantity_is_duration(const struct quantity *quantity)
{
    return quantity->kind != OF_RECORDED && quantity->is_sum && text_is(quantity->unit, "ns");
}

bool quantity_includes_children(const struct quantity *quantity)
{
    return quantity->kind != OF_SELF && quantity->kind != OF_CALLS;
}

static bool offer(struct quantity *quantity, struct text name)
{
    names_add(&quantity->offered, name);
    return text_is_spelt(name, quantity->word);
}

/* The report's columns give rates and ratios, and say where a metric does not apply. */
static void find_column(struct quantity_source *source, struct quantity *quantity)
{
    const struct dictionary *dictionary = &source->survey->dictionary;
    struct table table = {.title = ""};
    struct names notes = {0};
    const struct page page = {.shows_all = true};
    struct metric_columns columns = metric_columns_add(&table, dictionary, &page, true, &notes);
    bool is_named = source->metric || source->formula;
    for (size_t i = 0; i < columns.count; i++) {
        const struct metric_column *column = &columns.items[i];
        bool matches;
        if (column->form == AS_FORMULA) {
            matches = source->formula == &dictionary->formulas[column->metric];
        } else if (column->form == AS_VALUE) {
            matches = source->metric == column->metric + 1;
        } else if (column->form == AS_RATE) {
            struct text name =
                text_joined(metric_name(dictionary, column->metric), '/', text_of("s"));
            matches = (offer(quantity, name) && !is_named) || source->metric == column->metric + 1;
            text_free(name);
        } else {
            matches = offer(quantity, text_of(table.columns[i].heading)) && !is_named;
        }
        if (matches) {
            source->has_column = true;
            source->column = *column;
        }
    }
    free(columns.items);
    names_free(&notes);
    table_free(&table);
}

/* More of a count, a level or a formula may be good or bad, and a gate must not guess. */
static void describe(struct quantity *quantity, const struct quantity_source *source)
{
    const struct dictionary *dictionary = &source->survey->dictionary;
    uint32_t unit = 0;
    if (source->formula) {
        unit = source->formula->unit;
    } else if (source->metric) {
        const struct metric *metric = &dictionary->metrics[source->metric - 1];
        unit = metric->unit;
        quantity->is_sum = !metric->is_level;
        if (!metric->is_count && !metric->is_level)
            quantity->better = BETTER_LOWER;
    } else if (source->column.form == AS_RATE || strcmp(quantity->word, "IPC") == 0) {
        quantity->better = BETTER_HIGHER;
    } else if (source->column.form == AS_RATIO) {
        quantity->better = BETTER_LOWER;
    }
    quantity->is_found = true;
    quantity->unit = text_copy(names_text(&dictionary->names, unit));
}

struct quantity_source quantity_in(struct quantity *quantity, const struct survey *survey)
{
    struct quantity_source source = {.quantity = quantity, .survey = survey};
    const struct dictionary *dictionary = &survey->dictionary;
    if (quantity->kind != OF_RECORDED)
        return source;
    for (uint32_t i = 0; i < dictionary->metric_count; i++)
        if (offer(quantity, metric_name(dictionary, i)))
            source.metric = i + 1;
    for (size_t i = 0; i < dictionary->formula_count; i++)
        if (offer(quantity, names_text(&dictionary->names, dictionary->formulas[i].name)) &&
            !source.metric)
            source.formula = &dictionary->formulas[i];
    source.is_count = source.metric && dictionary->metrics[source.metric - 1].is_count;
    find_column(&source, quantity);
    if (!quantity->is_found && (source.metric || source.formula || source.has_column))
        describe(quantity, &source);
    return source;
}

static bool read_column(const struct quantity_source *source, const struct row *row,
                        const struct spread *spread, struct reading *reading)
{
    const struct dictionary *dictionary = &source->survey->dictionary;
    const struct metric_column *column = &source->column;
    if (!metric_column_reading(column, row, spread, dictionary, reading))
        return false;
    if (source->is_count)
        *reading = comparison_reading(row, dictionary, column->metric);
    if (column->form == AS_RATIO)
        reading->value *= column->factor;
    if (column->form == AS_FORMULA || column->form == AS_RATE)
        return true;
    const struct amount *amount = row_find(row, column->metric);
    if (amount && amount->sources < spread->members &&
        !dictionary->metrics[column->metric].is_of_device)
        *reading = reading_doubted(*reading, "only some of the processes have it");
    return true;
}

static bool read_recorded(const struct quantity_source *source, const struct row *row,
                          const struct spread *spread, struct reading *reading)
{
    const struct dictionary *dictionary = &source->survey->dictionary;
    if (source->has_column)
        return read_column(source, row, spread, reading);
    if (source->formula)
        *reading = formula_in_region(source->formula, dictionary, row);
    else if (source->metric)
        *reading = comparison_reading(row, dictionary, source->metric - 1);
    else
        *reading = reading_absent("the run has no such metric");
    bool is_of_kernels =
        source->formula ? formula_applies(source->formula, dictionary, IN_KERNELS)
                        : source->metric && dictionary->metrics[source->metric - 1].is_in_kernels;
    return !is_of_kernels && row->path != WHOLE_PROCESS && !dictionary->paths[row->path].library;
}

bool source_read_region(const struct quantity_source *source, const struct row *row,
                        const struct spread *spread, struct reading *reading)
{
    switch (source->quantity->kind) {
    case OF_TIME:
        *reading = reading_measured(spread->mean_ns);
        return true;
    case OF_MAX_TIME:
        *reading = reading_measured(spread->time.most_ns);
        return true;
    case OF_SELF:
        *reading = reading_measured(spread->mean_self_ns);
        return true;
    case OF_CALLS:
        *reading = reading_measured((long double)row->calls / spread->members);
        return row->path != WHOLE_PROCESS;
    case OF_PER_CALL:
        *reading = row->is_recursive ? reading_absent("its calls are nested in each other")
                                     : reading_measured((long double)row->time_ns / row->calls);
        return row->path != WHOLE_PROCESS;
    case OF_DEVICE_TIME:
        *reading = device_time_reading(&row->device);
        reading->value /= fmax(spread->traced, 1);
        return true;
    case OF_ENERGY:
        *reading = energy_reading(&row->device);
        reading->value /= fmax(spread->charged, 1);
        return true;
    default:
        return read_recorded(source, row, spread, reading);
    }
}

static bool read_recorded_work(const struct quantity_source *source, const struct work *work,
                               struct reading *reading)
{
    const struct dictionary *dictionary = &source->survey->dictionary;
    uint32_t members = source->survey->fleet.working_members;
    if (work_class_of(work->category) != KERNELS)
        return false;
    if (source->formula && formula_applies(source->formula, dictionary, IN_KERNELS))
        *reading = work_formula(work, dictionary, source->formula, members);
    else if (source->metric && dictionary->metrics[source->metric - 1].is_in_kernels)
        *reading = work_counter(work, dictionary, source->metric - 1, members);
    else
        return false;
    return true;
}

bool source_read_work(const struct quantity_source *source, const struct work *work,
                      struct reading *reading)
{
    const struct fleet *fleet = &source->survey->fleet;
    enum quantity_kind kind = source->quantity->kind;
    if (kind == OF_RECORDED)
        return read_recorded_work(source, work, reading);
    *reading = work_standing(work, fleet->doubt);
    if (work->calls)
        reading->value = (long double)(kind == OF_CALLS ? work->calls : work->time_ns) /
                         (kind == OF_PER_CALL ? work->calls : fleet->working_members);
    return kind != OF_ENERGY && kind != OF_MAX_TIME;
}
