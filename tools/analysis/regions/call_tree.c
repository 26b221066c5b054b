#include "analysis/regions/call_tree.h"

#include "analysis/devices/devices.h"
#include "analysis/nodes/nodes.h"
#include "reader/memory.h"

#include <math.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

/* Contexts can nest without end, and output grows with the square of the depth. */
#define DEEPEST_CONTEXT 1024

static const struct profile_column *column_of(const struct profile *profile, uint32_t metric)
{
    for (size_t i = 0; metric && i < profile->column_count; i++)
        if (profile->columns[i].metric == metric)
            return &profile->columns[i];
    return NULL;
}

static bool only_scales_another(const struct profile *profile, uint32_t id)
{
    for (size_t i = 0; i < profile->column_count; i++) {
        const struct profile_metric *other = profile_metric(profile, profile->columns[i].metric);
        if (other && other->id != id && (other->enabled == id || other->running == id))
            return true;
    }
    return false;
}

/* The second backend to use a name has it as BACKEND:NAME. */
static uint32_t name_counter(struct dictionary *dictionary, const struct profile_metric *definition,
                             const struct map *taken)
{
    uint32_t metric = dictionary_metric(dictionary, definition->name, false);
    if (!map_get(taken, metric))
        return metric;
    struct text longer = text_joined(definition->backend, ':', definition->name);
    metric = dictionary_metric(dictionary, longer, false);
    text_free(longer);
    return metric;
}

static void add_counter(struct call_tree *tree, const struct profile_metric *definition,
                        struct map *taken)
{
    const struct profile *profile = tree->profile;
    struct dictionary *dictionary = tree->dictionary;
    uint32_t number = name_counter(dictionary, definition, taken);
    if (map_get(taken, number))
        return;
    map_set(taken, number, 1);
    *APPEND(tree->counters, tree->counter_count) = (struct counter){
        .metric = number,
        .definition = definition,
        .column = definition->status < 0 ? NULL : column_of(profile, definition->id),
        .enabled = column_of(profile, definition->enabled),
        .running = column_of(profile, definition->running),
    };
    struct metric *metric = &dictionary->metrics[number];
    if (definition->status >= 0)
        map_set(&dictionary->counters,
                dictionary_source(dictionary, definition->backend, definition->name), number + 1);
    metric->was_counted |= definition->status >= 0;
    metric->is_of_process |= definition->status >= 0 && definition->scope == PMTAP_OF_PROCESS;
    metric->is_of_node |= is_node_metric(definition);
    metric->unit = names_add(&dictionary->names, definition->unit);
    if (definition->status != 0 && !metric->reason)
        metric->reason = names_add(&dictionary->names, definition->reason);
}

/* A backend may describe a node's metric again, to go on with another status. */
static bool is_new_to_node(const struct profile_metric *metric, struct names *known)
{
    size_t count = known->count;
    return is_node_metric(metric) &&
           names_add_joined(known, metric->backend, ':', metric->name) > count;
}

static void find_counters(struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    struct map taken = {0};
    struct names with_devices = backends_with_devices(profile), of_node = {0};
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct profile_metric *metric = &profile->metrics[i];
        bool is_absent = metric->status < 0 && !is_metric_of_devices(metric, &with_devices);
        if ((is_absent || column_of(profile, metric->id) || is_new_to_node(metric, &of_node)) &&
            !only_scales_another(profile, metric->id))
            add_counter(tree, metric, &taken);
    }
    names_free(&with_devices);
    names_free(&of_node);
    map_free(&taken);
}

uint32_t position_of(const struct profile *profile, uint32_t node)
{
    const struct profile_region *region = profile_region(profile, node);
    return region ? (uint32_t)(region - profile->regions) + 1 : 0;
}

uint32_t path_at(const struct call_tree *tree, uint32_t position)
{
    return position ? tree->nodes[position - 1].path : WHOLE_PROCESS;
}

static void place_node(struct call_tree *tree, size_t index)
{
    const struct profile_region *region = &tree->profile->regions[index];
    struct dictionary *dictionary = tree->dictionary;
    struct node *node = &tree->nodes[index];
    node->up = position_of(tree->profile, region->up);
    uint32_t parent = path_at(tree, node->up);
    uint32_t context = path_at(tree, position_of(tree->profile, region->context));
    node->is_joined = context != WHOLE_PROCESS && context != parent &&
                      dictionary->paths[context].depth < DEEPEST_CONTEXT;
    uint32_t name = names_add(&dictionary->names, profile_string(tree->profile, region->name));
    node->path = dictionary_enter(dictionary, node->is_joined ? context : parent, name);
}

/* What is folded into (other) may be the program's own regions as well. */
static void add_bytes(struct call_tree *tree, const struct profile_tally *tally)
{
    uint32_t position = position_of(tree->profile, tally->up);
    if (!position ||
        text_is(path_name(tree->dictionary, path_at(tree, position)), PMTAP_OTHER_NAME))
        return;
    struct node *node = &tree->nodes[position - 1];
    uint64_t *bytes = tally->kind == PMTAP_NODE_BYTES_OUT ? &node->bytes_out : &node->bytes_in;
    if (tally->sum > 0)
        *bytes = capped_sum(*bytes, tally->sum < 0x1p64 ? (uint64_t)tally->sum : UINT64_MAX);
    node->is_library_call = true;
    node->is_io_call = text_is(profile_string(tree->profile, tally->name), IO_LIBRARY);
    uint32_t library =
        names_add(&tree->dictionary->names, profile_string(tree->profile, tally->name));
    dictionary_give_to_library(tree->dictionary, node->path, library);
}

static struct thread_part *part_of(struct call_tree *tree, struct map *by_slot, uint32_t slot)
{
    if (!map_get(by_slot, slot)) {
        APPEND(tree->threads, tree->thread_count)->slot = slot;
        map_set(by_slot, slot, (uint32_t)tree->thread_count);
    }
    return &tree->threads[map_get(by_slot, slot) - 1];
}

static int by_slot_number(const void *a, const void *b)
{
    const struct thread_part *left = a, *right = b;
    return ORDER(left->slot, right->slot);
}

void call_tree_init(struct call_tree *tree, struct dictionary *dictionary,
                    const struct profile *profile)
{
    *tree = (struct call_tree){.dictionary = dictionary, .profile = profile};
    tree->nodes = allocate(profile->region_count, sizeof *tree->nodes);
    find_counters(tree);
    struct map by_slot = {0};
    for (uint32_t i = 0; i < profile->region_count; i++) {
        place_node(tree, i);
        struct thread_part *part = part_of(tree, &by_slot, profile->regions[i].slot);
        *APPEND(part->regions, part->region_count) = i;
    }
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        uint32_t kind = profile->tallies[i].kind;
        if (kind == PMTAP_NODE_BYTES_OUT || kind == PMTAP_NODE_BYTES_IN)
            add_bytes(tree, &profile->tallies[i]);
        if (kind != PMTAP_NODE_COUNT || !profile->tallies[i].count)
            continue;
        struct thread_part *part = part_of(tree, &by_slot, profile->tallies[i].slot);
        *APPEND(part->counts, part->count_count) = i;
    }
    map_free(&by_slot);
    array_sort(tree->threads, tree->thread_count, sizeof *tree->threads, by_slot_number);
}

void call_tree_free(struct call_tree *tree)
{
    for (size_t i = 0; i < tree->thread_count; i++) {
        free(tree->threads[i].regions);
        free(tree->threads[i].counts);
    }
    free(tree->threads);
    free(tree->nodes);
    free(tree->counters);
    totals_free(&tree->launched);
}

struct amount read_counter(const struct counter *counter, const uint64_t *columns, uint64_t calls)
{
    uint64_t raw = columns[counter->column->column], read = columns[counter->column->calls_column];
    read = read < calls ? read : calls;
    struct amount amount = {
        .metric = counter->metric,
        .value = (long double)raw * counter->definition->scale,
        .own = {read, (double)read},
        .is_estimate = counter->definition->status > 0,
    };
    if (!counter->enabled || !counter->running || !read)
        return amount;
    uint64_t enabled = columns[counter->enabled->column];
    uint64_t running = columns[counter->running->column];
    if (!running && (enabled || !raw))
        return (struct amount){.metric = counter->metric, .was_unscheduled = true};
    if (running < enabled) {
        amount.is_scaled = true;
        amount.value = amount.value * enabled / running;
        if (counter->definition->scale == 1)
            amount.value = roundl(amount.value);
        amount.own.weight *= (double)running / (double)enabled;
    }
    return amount;
}

/* Whether a selected region further down the same stack goes into the same row, and so has this
 * node's time already. */
static bool is_nested(const struct call_tree *tree, const struct node *node, bool is_flat)
{
    const struct path *paths = tree->dictionary->paths;
    for (uint32_t up = node->up; up; up = tree->nodes[up - 1].up) {
        uint32_t outer = path_at(tree, up);
        if (is_flat ? paths[outer].name == paths[node->path].name && paths[outer].is_selected
                    : outer == node->path)
            return true;
    }
    return false;
}

static uint64_t time_of(const struct profile *profile, size_t index)
{
    return ticks_duration_ns(&profile->scale, profile->regions[index].ticks);
}

struct presence presence_of(const struct profile *profile, const struct profile_region *region)
{
    bool has_end = region->last_end && region->last_end >= region->first_begin;
    return (struct presence){ticks_instant_ns(&profile->scale, region->first_begin),
                             has_end ? ticks_instant_ns(&profile->scale, region->last_end)
                                     : UINT64_MAX};
}

uint64_t calls_with_counters(const struct profile *profile, const struct profile_region *region)
{
    uint64_t columns[PMTAP_COLUMN_LIMIT], calls = 0;
    region_columns(region, columns);
    for (size_t i = 0; i < profile->column_count; i++)
        calls = larger(calls, columns[profile->columns[i].calls_column]);
    return calls;
}

/* A call's counters take in the end of one read and the start of the next; its time does not. */
static uint64_t read_cost_ns(const struct profile *profile, const struct profile_region *region)
{
    __uint128_t ticks = (__uint128_t)calls_with_counters(profile, region) *
                        profile->cost.ticks_per_1000_reads / 1000;
    return ticks_duration_ns(&profile->scale, ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX);
}

static void add_counters(const struct call_tree *tree, size_t index, const struct row *children,
                         struct row *own, struct row *siblings)
{
    const struct profile_region *region = &tree->profile->regions[index];
    uint64_t columns[PMTAP_COLUMN_LIMIT];
    region_columns(region, columns);
    for (size_t i = 0; i < tree->counter_count; i++) {
        if (!tree->counters[i].column)
            continue;
        struct amount amount = read_counter(&tree->counters[i], columns, region->calls);
        const struct amount *below = children ? row_find(children, amount.metric) : NULL;
        long double in_children = below ? below->value : 0;
        /* Children may have been read in calls in which this node was not. */
        if (amount.own.read < region->calls || !region->calls)
            amount.value = fmaxl(amount.value, in_children);
        row_amount(siblings, amount.metric)->value += amount.value;
        amount.value -= in_children;
        *row_amount(own, amount.metric) = amount;
    }
}

/* Adds a node's exclusive values to `rows`, and its inclusive ones to those of its siblings in
 * `nested`, which is keyed by the position of their `up`. Its children have been added already. */
static void add_node(const struct call_tree *tree, size_t index, bool is_flat, struct totals *rows,
                     struct totals *nested)
{
    const struct profile_region *region = &tree->profile->regions[index];
    const struct node *node = &tree->nodes[index];
    struct row *siblings = totals_row(nested, node->up);
    const struct row *children = totals_find(nested, (uint32_t)index + 1);
    uint64_t time_ns = time_of(tree->profile, index);
    uint64_t longest_ns = ticks_duration_ns(&tree->profile->scale, region->longest_ticks);
    if (region->threads <= 1 || !longest_ns || longest_ns > time_ns)
        longest_ns = time_ns;
    struct row own = {
        .calls = region->calls,
        .unfinished = region->unfinished,
        .threads = larger(region->threads, region->calls > 0),
        .self_ns = capped_difference(time_ns, children ? children->time_ns : 0),
        .bytes_out = node->bytes_out,
        .bytes_in = node->bytes_in,
        .is_recursive = is_nested(tree, node, is_flat),
    };
    own.library_ns = node->is_library_call ? own.self_ns : 0;
    struct presence presence = presence_of(tree->profile, region);
    if (!own.is_recursive) {
        own.time_ns = own.elapsed_ns = own.ceiling_ns = time_ns;
        own.longest_ns = longest_ns;
        own.read_ns = read_cost_ns(tree->profile, region);
        own.presence = presence;
    }
    presence_add(&siblings->presence, presence);
    siblings->time_ns = capped_sum(siblings->time_ns, time_ns);
    siblings->longest_ns = capped_sum(siblings->longest_ns, longest_ns);
    add_counters(tree, index, children, &own, siblings);
    row_merge(totals_row(rows, node->path), &own, MERGE_CALLS | MERGE_VALUES | MERGE_SAME_THREAD);
    const struct row *launched = totals_find(&tree->launched, (uint32_t)index + 1);
    if (launched)
        row_merge(totals_row(rows, node->path), launched, MERGE_VALUES);

    if (node->is_joined) {
        struct row *master = totals_row(rows, tree->dictionary->paths[node->path].parent);
        master->joined_calls = capped_sum(master->joined_calls, own.calls);
        for (size_t i = 0; i < own.amount_count; i++)
            coverage_add(&row_amount(master, own.amounts[i].metric)->joined, own.amounts[i].own);
    }
    free(own.amounts);
}

static void add_count(const struct call_tree *tree, const struct profile_tally *tally,
                      struct totals *rows)
{
    struct text name = profile_string(tree->profile, tally->name);
    uint32_t path = path_at(tree, position_of(tree->profile, tally->up));
    row_amount(totals_row(rows, path), dictionary_metric(tree->dictionary, name, true))->value +=
        tally->sum;
}

static int deepest_first(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)b, *(const uint32_t *)a);
}

static void include_children(struct totals *rows, const struct dictionary *dictionary)
{
    for (size_t i = 0; i < rows->count; i++)
        totals_row(rows, dictionary->paths[rows->rows[i].path].parent);
    uint32_t *paths = allocate(rows->count, sizeof *paths);
    for (size_t i = 0; i < rows->count; i++)
        paths[i] = rows->rows[i].path;
    array_sort(paths, rows->count, sizeof *paths, deepest_first);
    for (size_t i = 0; paths[i] != WHOLE_PROCESS; i++)
        row_merge(totals_row(rows, dictionary->paths[paths[i]].parent), totals_find(rows, paths[i]),
                  MERGE_VALUES);
    free(paths);
}

static bool has_selected_namesake_above(const struct path *paths, uint32_t path)
{
    for (uint32_t at = paths[path].parent; at && paths[at].is_selected; at = paths[at].parent)
        if (paths[at].name == paths[path].name)
            return true;
    return false;
}

static struct totals select_rows(const struct totals *rows, struct dictionary *dictionary,
                                 bool is_flat)
{
    struct totals selected = {0};
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t path = rows->rows[i].path;
        if (path != WHOLE_PROCESS && !dictionary->paths[path].is_selected)
            continue;
        unsigned parts = MERGE_CALLS | MERGE_SAME_THREAD;
        if (!is_flat || !has_selected_namesake_above(dictionary->paths, path))
            parts |= MERGE_VALUES;
        path = is_flat ? dictionary_flatten(dictionary, path) : path;
        row_merge(totals_row(&selected, path), &rows->rows[i], parts);
    }
    return selected;
}

unsigned count_doubts_of(const struct profile *profile)
{
    const uint64_t *losses = profile->losses;
    return (losses[PMTAP_LOSS_TALLIES] ? COUNTS_LACK_PATHS : 0) |
           (losses[PMTAP_LOSS_THREAD_CALLS] ? COUNTS_LACK_THREADS : 0) |
           (losses[PMTAP_LOSS_MISPLACED_COUNTS] ? COUNTS_MISPLACED : 0);
}

struct totals call_tree_thread(const struct call_tree *tree, const struct thread_part *thread,
                               bool is_flat)
{
    struct totals rows = {0}, nested = {0};
    for (size_t i = thread->region_count; i-- > 0;)
        add_node(tree, thread->regions[i], is_flat, &rows, &nested);
    for (size_t i = 0; i < thread->count_count; i++)
        add_count(tree, &tree->profile->tallies[thread->counts[i]], &rows);
    const struct row *top = totals_row(&nested, 0);
    struct row *whole = totals_row(&rows, WHOLE_PROCESS);
    whole->time_ns = whole->elapsed_ns = whole->ceiling_ns = top->time_ns;
    whole->presence = top->presence;
    whole->longest_ns = top->longest_ns;
    include_children(&rows, tree->dictionary);

    struct totals selected = select_rows(&rows, tree->dictionary, is_flat);
    for (size_t i = 0; i < selected.count; i++) {
        selected.rows[i].slots = 1;
        device_use_add(&selected.rows[i].device, &tree->device_defaults);
        selected.rows[i].count_doubts = count_doubts_of(tree->profile);
    }
    totals_free(&nested);
    totals_free(&rows);
    return selected;
}
