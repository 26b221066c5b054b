/* pmtap_read: a region's totals, summed over all threads' trees while they go on recording. */
#include <string.h>

#include "call.h"
#include "entry.h"
#include "plugin.h"
#include "profile.h"
#include "tree.h"

struct query {
    pmtap_id region, metric;
    const struct pmtap_metric_facts *facts; /* of a counter; null for a count */
    uint32_t column, calls_column, enabled_column, running_column;

    uint64_t calls, ticks;
    bool has_region, has_value, is_incomplete;
    double value, enabled, running;
};

static uint32_t column_of(pmtap_id metric)
{
    for (uint32_t column = 0; metric && column < pmtap_plugins.column_count; column++) {
        if (pmtap_plugins.column_metrics[column] == metric)
            return column;
    }
    return 0;
}

static void find_counter(struct query *query)
{
    for (uint32_t column = 0; column < pmtap_plugins.column_count && !query->facts; column++) {
        const struct pmtap_metric_facts *facts =
            pmtap_catalog_metric(pmtap_plugins.column_metrics[column]);
        if (!facts) {
            query->calls_column = column;
        } else if (facts->name == query->metric) {
            query->facts = facts;
            query->column = column;
            query->enabled_column = column_of(facts->enabled);
            query->running_column = column_of(facts->running);
        }
    }
}

/* A worker's region lies within its master's, unless only this thread's stack counts. */
static bool is_within(const struct pmtap_node *node, pmtap_id region, bool follows_contexts)
{
    while (node->up && node->name != region)
        node = follows_contexts && node->detail ? pmtap_node_at(&pmtap_recorder.arena, node->detail)
                                                : node->up;
    return node->up;
}

static void add_counter(struct query *query, const struct pmtap_node_reading *reading, double sign)
{
    uint64_t calls_read = reading->columns[query->calls_column];
    query->has_value |= calls_read > 0 && sign > 0;
    query->is_incomplete |= calls_read < reading->edges / 2;
    query->value += sign * pmtap_to_double(reading->columns[query->column]);
    if (query->enabled_column && query->running_column && sign > 0) {
        query->enabled += pmtap_to_double(reading->columns[query->enabled_column]);
        query->running += pmtap_to_double(reading->columns[query->running_column]);
    }
}

static void add_node(struct query *query, const struct pmtap_node *node)
{
    struct pmtap_node_reading reading;
    uint8_t kind = pmtap_acquire(&node->kind);
    if (kind == PMTAP_NODE_COUNT && !query->facts && node->name == query->metric &&
        is_within(node->up, query->region, true)) {
        query->has_value = true;
        query->value += pmtap_double_of(pmtap_acquire(&node->total));
    }
    if (kind != PMTAP_NODE_REGION)
        return;
    bool is_inside = is_within(node, query->region, true);
    bool is_up_inside = is_within(node->up, query->region, true);
    if (!is_inside && !is_up_inside)
        return;
    pmtap_node_read(&pmtap_recorder.arena, node, &reading);
    if (node->name == query->region) {
        query->has_region = true;
        query->calls += reading.edges / 2;
        if (!is_within(node->up, query->region, false))
            query->ticks += pmtap_elapsed(0, reading.total);
    }
    /* A task that ran inside the region, but belongs under another path, is taken out again. */
    if (query->facts && is_inside != is_up_inside)
        add_counter(query, &reading, is_inside ? 1 : -1);
}

static int scale(const struct query *query, double *value)
{
    bool never_ran =
        query->running_column && query->running == 0 && (query->enabled > 0 || query->value == 0);
    if (!query->has_value || never_ran)
        return PMTAP_E_ABSENT;
    *value = (query->facts && query->value < 0 ? 0 : query->value) *
             (query->facts ? query->facts->scale : 1);
    if (query->running < query->enabled)
        *value *= query->enabled / query->running;
    return query->running < query->enabled || query->is_incomplete ||
                   (query->facts && query->facts->is_estimated)
               ? PMTAP_ESTIMATED
               : PMTAP_OK;
}

static pmtap_id id_of(const char *name)
{
    return pmtap_catalog_find(name, strnlen(name, PMTAP_NAME_MAX));
}

static int answer(const char *region, const char *metric, pmtap_totals *totals)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    struct query query = {.region = id_of(region)};
    query.metric = metric ? id_of(metric) : 0;
    find_counter(&query);
    for (uint32_t index = 1, end = pmtap_node_end(arena); query.region && index < end; index++)
        add_node(&query, pmtap_node_at(arena, index));
    if (!query.has_region)
        return PMTAP_E_ABSENT;
    query.is_incomplete |= pmtap_loss_total(arena, PMTAP_LOSS_THREAD_CALLS) ||
                           (!query.facts && (pmtap_loss_total(arena, PMTAP_LOSS_TALLIES) ||
                                             pmtap_loss_total(arena, PMTAP_LOSS_MISPLACED_COUNTS)));
    totals->calls = query.calls;
    double ticks_per_ns = pmtap_ticks_per_ns(arena->header->start, pmtap_clock_pair());
    totals->time_ns = (uint64_t)(pmtap_to_double(query.ticks) / ticks_per_ns);
    return metric ? scale(&query, &totals->value) : PMTAP_OK;
}

int pmtap_entry_read(const char *region, const char *metric, pmtap_totals *totals)
{
    struct pmtap_call call;
    if (totals)
        *totals = (pmtap_totals){0, 0, 0};
    if (!region || !totals)
        return PMTAP_E_CONFIG;
    if (!pmtap_call_enter(&call, PMTAP_CALL_STARTS))
        return PMTAP_E_GONE;
    int status = answer(region, metric, totals);
    pmtap_call_leave(&call);
    return status;
}
