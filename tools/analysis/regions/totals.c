#include "analysis/regions/totals.h"

#include "reader/memory.h"
#include "reader/ticks.h"

#include <stdlib.h>
#include <string.h>

struct row *totals_row(struct totals *totals, uint32_t path)
{
    uint32_t position = map_get(&totals->by_path, path);
    if (!position) {
        APPEND(totals->rows, totals->count)->path = path;
        position = (uint32_t)totals->count;
        map_set(&totals->by_path, path, position);
    }
    return &totals->rows[position - 1];
}

const struct row *totals_find(const struct totals *totals, uint32_t path)
{
    uint32_t position = map_get(&totals->by_path, path);
    return position ? &totals->rows[position - 1] : NULL;
}

void totals_free(struct totals *totals)
{
    for (size_t i = 0; i < totals->count; i++)
        free(totals->rows[i].amounts);
    free(totals->rows);
    map_free(&totals->by_path);
    *totals = (struct totals){0};
}

static size_t place_of(const struct row *row, uint32_t metric)
{
    size_t low = 0, high = row->amount_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row->amounts[middle].metric < metric)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct amount *row_find(const struct row *row, uint32_t metric)
{
    size_t at = place_of(row, metric);
    return at < row->amount_count && row->amounts[at].metric == metric ? &row->amounts[at] : NULL;
}

struct amount *row_amount(struct row *row, uint32_t metric)
{
    size_t at = place_of(row, metric), later = row->amount_count - at;
    if (!later || row->amounts[at].metric != metric) {
        (void)APPEND(row->amounts, row->amount_count);
        memmove(&row->amounts[at + 1], &row->amounts[at], later * sizeof *row->amounts);
        row->amounts[at] = (struct amount){.metric = metric};
    }
    return &row->amounts[at];
}

void coverage_add(struct coverage *into, struct coverage more)
{
    into->read = capped_sum(into->read, more.read);
    into->weight += more.weight;
}

void presence_add(struct presence *into, struct presence more)
{
    if (!more.end)
        return;
    if (!into->end || more.begin < into->begin)
        into->begin = more.begin;
    into->end = larger(into->end, more.end);
}

void row_lower_ceiling(struct row *row, uint64_t ns)
{
    row->ceiling_ns = larger(row->elapsed_ns, ns < row->ceiling_ns ? ns : row->ceiling_ns);
}

static void merge_calls(struct row *into, const struct row *from, bool is_same_thread)
{
    into->calls = capped_sum(into->calls, from->calls);
    into->unfinished = capped_sum(into->unfinished, from->unfinished);
    into->time_ns = capped_sum(into->time_ns, from->time_ns);
    into->self_ns = capped_sum(into->self_ns, from->self_ns);
    into->threads = (is_same_thread ? larger : capped_sum)(into->threads, from->threads);
    into->longest_ns = (is_same_thread ? capped_sum : larger)(into->longest_ns, from->longest_ns);
    into->elapsed_ns = (is_same_thread ? capped_sum : larger)(into->elapsed_ns, from->elapsed_ns);
    into->read_ns = capped_sum(into->read_ns, from->read_ns);
    into->slots = capped_sum(into->slots, from->slots);
    into->bytes_out = capped_sum(into->bytes_out, from->bytes_out);
    into->bytes_in = capped_sum(into->bytes_in, from->bytes_in);
    presence_add(&into->presence, from->presence);
    into->ceiling_ns = capped_sum(into->ceiling_ns, from->ceiling_ns);
    row_lower_ceiling(into, capped_difference(into->presence.end, into->presence.begin));
    into->count_doubts |= from->count_doubts;
    into->is_recursive |= from->is_recursive;
}

void device_use_add(struct device_use *into, const struct device_use *more)
{
    for (enum work_class class = KERNELS; class < WORK_CLASSES; class ++) {
        into->calls[class] = capped_sum(into->calls[class], more->calls[class]);
        into->ns[class] = capped_sum(into->ns[class], more->ns[class]);
    }
    into->measurements = capped_sum(into->measurements, more->measurements);
    into->joules += more->joules;
    if (more->energy_reason && (!into->energy_reason || more->is_charged > into->is_charged))
        into->energy_reason = more->energy_reason;
    into->is_traced |= more->is_traced;
    into->is_charged |= more->is_charged;
    into->is_unfinished |= more->is_unfinished;
    into->doubt = into->doubt ? into->doubt : more->doubt;
}

uint64_t device_use_ns(const struct device_use *use)
{
    return capped_sum(capped_sum(use->ns[KERNELS], use->ns[COPIES]), use->ns[FILLS]);
}

static void measurements_add(struct measurements *into, const struct measurements *more)
{
    into->count = capped_sum(into->count, more->count);
    into->ns += more->ns;
    into->weight += more->weight;
    into->absence = into->absence ? into->absence : more->absence;
    into->are_of_kernels |= more->are_of_kernels;
    into->are_estimates |= more->are_estimates;
    into->are_scaled |= more->are_scaled;
}

void row_merge(struct row *into, const struct row *from, unsigned parts)
{
    if (parts & MERGE_CALLS)
        merge_calls(into, from, parts & MERGE_SAME_THREAD);
    if (parts & MERGE_VALUES) {
        into->joined_calls = capped_sum(into->joined_calls, from->joined_calls);
        into->library_ns = capped_sum(into->library_ns, from->library_ns);
        device_use_add(&into->device, &from->device);
    }
    for (size_t i = 0; i < from->amount_count; i++) {
        const struct amount *more = &from->amounts[i];
        struct amount *amount = row_amount(into, more->metric);
        if (parts & MERGE_CALLS) {
            coverage_add(&amount->own, more->own);
            amount->is_scaled |= more->is_scaled;
            amount->is_estimate |= more->is_estimate;
            amount->was_unscheduled |= more->was_unscheduled;
        }
        if (parts & MERGE_VALUES) {
            amount->value += more->value;
            coverage_add(&amount->joined, more->joined);
            measurements_add(&amount->measurements, &more->measurements);
        }
    }
}

void totals_merge(struct totals *into, const struct totals *from)
{
    for (size_t i = 0; i < from->count; i++)
        row_merge(totals_row(into, from->rows[i].path), &from->rows[i], MERGE_CALLS | MERGE_VALUES);
}

struct sibling {
    size_t row, above; /* above: the parent's row + 1, or 0 at the top */
    double time;
    struct text name;
    uint32_t path;
};

static int by_parent_then_time(const void *a, const void *b)
{
    const struct sibling *left = a, *right = b;
    if (left->above != right->above)
        return ORDER(left->above, right->above);
    if (left->time != right->time)
        return ORDER(right->time, left->time);
    int order = text_order(left->name, right->name);
    return order ? order : ORDER(left->path, right->path);
}

size_t *totals_order(const struct totals *totals, const struct dictionary *dictionary,
                     const double *times)
{
    size_t count = totals->count;
    struct sibling *siblings = allocate(count, sizeof *siblings);
    for (size_t i = 0; i < count; i++) {
        uint32_t path = totals->rows[i].path, parent = dictionary->paths[path].parent;
        siblings[i] = (struct sibling){
            .row = i,
            .above = path == WHOLE_PROCESS ? 0 : map_get(&totals->by_path, parent),
            .time = times ? times[i] : (double)totals->rows[i].elapsed_ns,
            .name = path_name(dictionary, path),
            .path = path,
        };
    }
    array_sort(siblings, count, sizeof *siblings, by_parent_then_time);
    size_t *children_end = allocate(count + 1, sizeof *children_end);
    for (size_t i = 0; i < count; i++)
        children_end[siblings[i].above] = i + 1;

    size_t *order = allocate(count, sizeof *order), *stack = allocate(count, sizeof *stack);
    for (size_t above = 0, done = 0, height = 0; done < count;) {
        for (size_t i = children_end[above]; i > 0 && siblings[i - 1].above == above; i--)
            stack[height++] = siblings[i - 1].row;
        order[done] = stack[--height];
        above = order[done++] + 1;
    }
    free(stack);
    free(children_end);
    free(siblings);
    return order;
}
