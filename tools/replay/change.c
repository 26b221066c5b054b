#include "replay/change.h"

#include "analysis/regions/named_region.h"
#include "reader/memory.h"
#include "replay/balance.h"
#include "report/figures.h"
#include "report/page.h"

#include <stdlib.h>

/* By path. */
struct region {
    bool *is_named, *is_inside;
};

static struct region find_region(const struct dictionary *dictionary, const char *name)
{
    struct region region = {allocate(dictionary->path_count, sizeof(bool)),
                            allocate(dictionary->path_count, sizeof(bool))};
    for (uint32_t path = 1; path < dictionary->path_count; path++) {
        region.is_named[path] = path_is_spelt(dictionary, path, name);
        region.is_inside[path] =
            region.is_named[path] || region.is_inside[dictionary->paths[path].parent];
    }
    return region;
}

static uint64_t scaled(uint64_t ns, double factor)
{
    long double product = (long double)ns * factor + 0.5L;
    return product < UINT64_MAX ? (uint64_t)product : UINT64_MAX;
}

static void scale_slice(struct graph *graph, size_t slice, double factor)
{
    graph->slices[slice].cost = scaled(graph->slices[slice].cost, factor);
    for (uint32_t at = graph->slices[slice].inputs; at; at = graph->inputs[at - 1].next)
        graph->inputs[at - 1].latency = scaled(graph->inputs[at - 1].latency, factor);
}

/* A region takes the compute below it along, but no call: that must be named itself. */
static bool is_of_region(const struct slice *slice, struct region region)
{
    return (slice->kind == SLICE_COMPUTE ? region.is_inside : region.is_named)[slice->path];
}

/* Returns whether any of those ranks has the region. */
static bool scale(struct graph *graph, struct region region, const char *ranks, double factor)
{
    bool is_found = false;
    for (const struct lane *lane = graph->lanes; lane < graph->lanes + graph->thread_count;
         lane++) {
        if (ranks && !rank_list_has(ranks, lane->rank))
            continue;
        for (uint32_t i = lane->first; i < lane->last; i++) {
            if (is_of_region(&graph->slices[i], region)) {
                scale_slice(graph, i, factor);
                is_found = true;
            }
        }
    }
    return is_found;
}

static bool has_region(const struct graph *graph, struct region region)
{
    for (size_t i = 0; i < graph->slice_count; i++)
        if (is_of_region(&graph->slices[i], region))
            return true;
    return false;
}

static char *explain_absence(const struct run *run, const char *region)
{
    char *absence = region_absence(run, 1, region);
    return absence ? absence
                   : string_format("'%s' is not on the timeline of any thread that communicates; "
                                   "name the region around it in such a thread",
                                   mention(text_of(region)).text);
}

static char *balance_region(struct graph *graph, struct region region, const char *name,
                            struct lines *warnings)
{
    struct balance_outcome outcome = balance(graph, region.is_inside);
    if (!outcome.threads)
        return string_format("'%s' is a library's call, and --balance takes a region that computes",
                             name);
    if (outcome.threads == 1)
        lines_add(warnings, "only one thread runs '%s', so there is nothing to balance it with",
                  name);
    if (outcome.rough_steps)
        lines_add(warnings,
                  "in %s between collectives, the ranks' work in '%s' could not be paired up, so "
                  "only its total was balanced; pmtap_step marks steps",
                  figure_counted(outcome.rough_steps, "stretch", "stretches").text, name);
    if (outcome.hidden_steps)
        lines_add(warnings, "'%s' was left unbalanced in %s that the timeline has only in part",
                  name, figure_counted(outcome.hidden_steps, "stretch", "stretches").text);
    return NULL;
}

char *change_apply(struct graph *graph, const struct change *change, const struct run *run,
                   struct lines *warnings)
{
    if (change->kind == CHANGE_NETWORK) {
        for (size_t i = 0; i < graph->slice_count; i++)
            if (graph->slices[i].kind == SLICE_TRANSFER)
                scale_slice(graph, i, change->factor);
        return NULL;
    }
    struct region region = find_region(&graph->dictionary, change->region);
    struct mention name = mention(text_of(change->region));
    char *error = NULL;
    if (!has_region(graph, region))
        error = explain_absence(run, change->region);
    else if (change->kind == CHANGE_BALANCE)
        error = balance_region(graph, region, name.text, warnings);
    else if (!scale(graph, region, change->ranks, change->factor))
        error = string_format("'%s' is not on the timeline of rank %s", name.text, change->ranks);
    free(region.is_named);
    free(region.is_inside);
    return error;
}
