#include "analysis/devices/work.h"

#include "analysis/regions/formulas.h"
#include "analysis/regions/series.h"
#include "reader/memory.h"

#include <math.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

/* A cell is the work of one name, device and region, over threads and streams. A cell without a
 * symbol holds the measurements of its region. */
struct cells {
    struct call_tree *tree;
    struct work_table table;
    uint32_t *positions;              /* of each cell's region */
    struct map by_node, left_by_node; /* an activity's cell, and the one that a link took it from */
    struct map categories;            /* by device and symbol, + 1 */
    struct map in_kernels, in_regions; /* the metrics that were measured there */
};

static struct work *work_of(struct work_table *table, struct work like, uint32_t position)
{
    const uint32_t key[] = {like.symbol, like.category, like.device, position};
    uint32_t number = names_add(&table->keys, (struct text){(const char *)key, sizeof key});
    if (number > table->count)
        *APPEND(table->items, table->count) =
            (struct work){.symbol = like.symbol, .category = like.category, .device = like.device};
    return &table->items[number - 1];
}

static void work_add(struct work *into, const struct work *more)
{
    if (more->calls && (!into->calls || more->min_ns < into->min_ns))
        into->min_ns = more->min_ns;
    into->max_ns = larger(into->max_ns, more->max_ns);
    into->calls = capped_sum(into->calls, more->calls);
    into->time_ns = capped_sum(into->time_ns, more->time_ns);
    into->sized_calls = capped_sum(into->sized_calls, more->sized_calls);
    into->bytes += more->bytes;
    row_merge(&into->counters, &more->counters, MERGE_VALUES);
}

/* The cell's place + 1. */
static uint32_t cell_number(struct cells *cells, struct work like, uint32_t position)
{
    size_t known = cells->table.count;
    const struct work *cell = work_of(&cells->table, like, position);
    if (cells->table.count > known)
        *APPEND(cells->positions, known) = position;
    return (uint32_t)(cell - cells->table.items) + 1;
}

/* A tally that has only values does not know its category, so those with a count come first. */
static void add_activity(struct cells *cells, const struct profile_tally *tally, bool is_moved)
{
    const struct profile *profile = cells->tree->profile;
    struct work work = {.device = device_of_track(profile, tally->track),
                        .category = PMTAP_WORK_KERNEL};
    if (tally->name) {
        work.symbol =
            names_add(&cells->tree->dictionary->names, profile_string(profile, tally->name));
        uint64_t key = map_pair(work.device, work.symbol);
        uint32_t known = map_get(&cells->categories, key);
        if (tally->count)
            work.category =
                work_class_of(tally->category) == WORK_CLASSES ? PMTAP_WORK_OTHER : tally->category;
        else if (known)
            work.category = known - 1;
        if (!known || work.category == PMTAP_WORK_KERNEL)
            map_set(&cells->categories, key, work.category + 1);
    }
    if (work.category == PMTAP_WORK_OTHER)
        return;
    if (tally->count) {
        work.calls = tally->count;
        work.time_ns = whole_ns(tally->sum);
        work.min_ns = whole_ns(tally->minimum);
        work.max_ns = whole_ns(tally->maximum);
    }
    uint32_t number = cell_number(cells, work, position_of(profile, tally->up));
    work_add(&cells->table.items[number - 1], &work);
    map_set(&cells->by_node, tally->node, number);
    if (!is_moved)
        return;
    number = cell_number(cells, work, 0);
    struct work *outside = &cells->table.items[number - 1];
    outside->calls = capped_difference(outside->calls, work.calls);
    outside->time_ns = capped_difference(outside->time_ns, work.time_ns);
    map_set(&cells->left_by_node, tally->node, number);
}

/* With `is_taken`, the values leave the cell. */
static void add_values(struct cells *cells, const struct profile_tally *tally, bool is_taken)
{
    const struct profile_metric *definition = profile_metric(cells->tree->profile, tally->name);
    uint32_t found = map_get(is_taken ? &cells->left_by_node : &cells->by_node, tally->up);
    if (!found || !definition || definition->status < 0)
        return;
    struct work *cell = &cells->table.items[found - 1];
    long double sum = (long double)tally->sum * definition->scale * (is_taken ? -1 : 1);
    uint64_t (*change)(uint64_t, uint64_t) = is_taken ? capped_difference : capped_sum;
    bool is_kernel = work_class_of(cell->category) == KERNELS;
    if (!is_kernel && text_is(definition->name, "bytes")) {
        cell->bytes += sum;
        cell->sized_calls = change(cell->sized_calls, tally->count);
        return;
    }
    uint32_t metric = dictionary_device_counter(cells->tree->dictionary, definition);
    struct amount *amount = row_amount(&cell->counters, metric);
    amount->value += sum;
    amount->measurements.count = change(amount->measurements.count, tally->count);
    amount->measurements.are_estimates |= definition->status > 0;
    if (is_kernel)
        map_set(cell->symbol ? &cells->in_kernels : &cells->in_regions, metric, 1);
}

enum round { TIMED_ACTIVITIES, OTHER_ACTIVITIES, VALUES, ROUNDS };

static void add_tally(struct cells *cells, enum round round, const struct profile_tally *tally,
                      bool is_moved)
{
    if (tally->kind == PMTAP_NODE_ACTIVITY &&
        round == (tally->count ? TIMED_ACTIVITIES : OTHER_ACTIVITIES))
        add_activity(cells, tally, is_moved);
    if (tally->kind != PMTAP_NODE_VALUE || round != VALUES || !tally->count)
        return;
    add_values(cells, tally, false);
    if (is_moved)
        add_values(cells, tally, true);
}

/* A level weighs as much as its time, so that short kernels do not swamp a region's mean. */
static struct amount scaled_up(const struct work *work, struct amount amount, bool is_level)
{
    struct measurements *taken = &amount.measurements;
    uint64_t calls = larger(work->calls, taken->count);
    taken->are_scaled = taken->count < calls;
    taken->are_of_kernels = work->symbol != 0;
    taken->ns = (double)work->time_ns;
    taken->weight = (double)larger(work->time_ns, calls);
    amount.value = amount.value * (is_level ? taken->weight : (long double)calls) / taken->count;
    return amount;
}

static void add_to_region(struct cells *cells, const struct work *cell, uint32_t position)
{
    struct row own = {0};
    enum work_class class = work_class_of(cell->category);
    if (cell->symbol) {
        own.device.calls[class] = cell->calls;
        own.device.ns[class] = cell->time_ns;
        cells->tree->device_defaults.is_traced |= cell->calls > 0;
    } else {
        own.device.measurements = cell->calls;
    }
    for (size_t i = 0; class == KERNELS && i < cell->counters.amount_count; i++) {
        const struct amount *amount = &cell->counters.amounts[i];
        /* A region that was measured itself has its kernels' counts already. */
        if (amount->measurements.count &&
            (!cell->symbol || !map_get(&cells->in_regions, amount->metric)))
            *row_amount(&own, amount->metric) =
                scaled_up(cell, *amount, cells->tree->dictionary->metrics[amount->metric].is_level);
    }
    row_merge(totals_row(&cells->tree->launched, position), &own, MERGE_VALUES);
    free(own.amounts);
}

static void list_metrics(const struct cells *cells, struct work_table *table)
{
    struct dictionary *dictionary = cells->tree->dictionary;
    for (uint32_t i = 0; cells->table.count && i < dictionary->metric_count; i++) {
        if (map_get(&cells->in_kernels, i)) {
            dictionary->metrics[i].is_in_kernels = true;
            *APPEND(table->kernel_metrics, table->kernel_metric_count) = i;
        }
        if (map_get(&cells->in_kernels, i) || map_get(&cells->in_regions, i)) {
            dictionary->metrics[i].is_in_regions = true;
            *APPEND(table->region_metrics, table->region_metric_count) = i;
        }
    }
}

struct work_table work_of_process(struct call_tree *tree, const struct matches *matches)
{
    struct cells cells = {.tree = tree};
    for (enum round round = TIMED_ACTIVITIES; round < ROUNDS; round++) {
        for (size_t i = 0; i < tree->profile->tally_count; i++)
            add_tally(&cells, round, &tree->profile->tallies[i], false);
        for (size_t i = 0; i < matches->count; i++)
            add_tally(&cells, round, &matches->tallies[i].tally, matches->tallies[i].is_moved);
    }

    struct work_table table = {0};
    for (size_t i = 0; i < cells.table.count; i++) {
        const struct work *cell = &cells.table.items[i];
        add_to_region(&cells, cell, cells.positions[i]);
        if (cell->symbol && (cell->calls || cell->counters.amount_count) &&
            tree->dictionary->paths[path_at(tree, cells.positions[i])].is_selected)
            work_add(work_of(&table, *cell, 0), cell);
    }
    list_metrics(&cells, &table);
    work_sort(&table);
    work_free(&cells.table);
    free(cells.positions);
    map_free(&cells.by_node);
    map_free(&cells.left_by_node);
    map_free(&cells.categories);
    map_free(&cells.in_kernels);
    map_free(&cells.in_regions);
    return table;
}

void work_merge(struct work_table *run, const struct work_table *process)
{
    for (size_t i = 0; i < process->count; i++) {
        struct work work = process->items[i];
        work.device = 0;
        work_add(work_of(run, work, 0), &work);
    }
}

static int longest_first(const void *a, const void *b)
{
    const struct work *left = a, *right = b;
    if (left->time_ns != right->time_ns)
        return ORDER(right->time_ns, left->time_ns);
    return ORDER(map_pair(left->symbol, left->device), map_pair(right->symbol, right->device));
}

void work_sort(struct work_table *table)
{
    array_sort(table->items, table->count, sizeof *table->items, longest_first);
}

void work_free(struct work_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->items[i].counters.amounts);
    free(table->items);
    names_free(&table->keys);
    free(table->kernel_metrics);
    free(table->region_metrics);
    *table = (struct work_table){0};
}

struct reading work_standing(const struct work *work, const char *doubt)
{
    return work->calls ? reading_doubted(reading_measured(0), doubt)
                       : reading_absent("only its counters were recorded");
}

struct reading work_counter(const struct work *work, const struct dictionary *dictionary,
                            uint32_t metric, uint32_t members)
{
    const struct metric *about = &dictionary->metrics[metric];
    const struct amount *found = row_find(&work->counters, metric);
    struct amount amount = found && found->measurements.count
                               ? scaled_up(work, *found, about->is_level)
                               : (struct amount){0};
    if (!about->is_level)
        amount.value /= members;
    return device_counter_reading(&amount, about, work->calls,
                                  names_text(&dictionary->names, about->reason));
}

struct kernel {
    const struct work *work;
    const struct dictionary *dictionary;
    uint32_t members;
};

static bool find_in_kernel(const void *context, uint32_t source, struct reading *reading)
{
    const struct kernel *kernel = context;
    uint32_t found = map_get(&kernel->dictionary->device_counters, source);
    if (found)
        *reading = work_counter(kernel->work, kernel->dictionary, found - 1, kernel->members);
    return found;
}

struct reading work_formula(const struct work *work, const struct dictionary *dictionary,
                            const struct formula *formula, uint32_t members)
{
    return formula_reading(formula, dictionary, find_in_kernel,
                           &(struct kernel){work, dictionary, members},
                           (double)work->time_ns / members);
}

long double work_bytes(const struct work *work)
{
    return work->sized_calls && work->sized_calls >= work->calls ? work->bytes : NAN;
}

long double work_bytes_per_second(const struct work *work)
{
    return work->time_ns ? work_bytes(work) * 1e9 / work->time_ns : NAN;
}
