#include "analysis/nodes/node_parts.h"

#include "analysis/devices/device_time.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

struct spender {
    const struct counter *counter;
    struct node_metric *metric; /* not used with given notes */
    struct growth *by_position;
    struct growth whole; /* over the process's life */
    bool is_traced;      /* some timeline has samples of that time */
    struct text absence; /* why the node has no total; or empty */
};

struct spending {
    const struct profile *profile;
    struct spender *spenders;
    size_t count;
    struct stretch life;
    const char *no_timeline; /* why it is not read, or null */

    uint32_t main_slot, position; /* its innermost region */
    uint64_t since_ns;
};

/* The sum of the meters, over their mean time. */
static struct growth growth_over(struct node_metric *metric, struct stretch stretch, bool is_traced)
{
    struct growth sum = {0};
    for (size_t i = 0; i < metric->meter_count; i++) {
        struct node_meter *meter = &metric->meters[i];
        struct growth growth = curve_over(is_traced ? &meter->traced : &meter->each, stretch);
        sum.amount += growth.amount;
        sum.ns += growth.ns / (double)metric->meter_count;
    }
    return sum;
}

static void move_on(struct spending *spending, const struct timeline_thread *thread, uint32_t depth,
                    uint64_t ns)
{
    if (thread->slot != spending->main_slot)
        return;
    struct stretch stretch = {spending->since_ns,
                              ns < spending->life.end ? ns : spending->life.end};
    for (size_t i = 0; spending->position && stretch_ns(stretch) && i < spending->count; i++) {
        const struct spender *spender = &spending->spenders[i];
        struct growth growth = growth_over(spender->metric, stretch, true);
        spender->by_position[spending->position].amount += growth.amount;
        spender->by_position[spending->position].ns += growth.ns;
    }
    spending->since_ns = larger(spending->since_ns, ns);
    spending->position = position_of(spending->profile, depth ? thread->stack[depth - 1].node : 0);
}

static void on_begin(void *self, struct timeline_thread *thread)
{
    move_on(self, thread, thread->depth, thread->stack[thread->depth - 1].begin_ns);
}

static void on_end(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    move_on(self, thread, thread->depth - 1, end_ns);
}

static void follow_regions(struct spending *spending, const struct recording *recording)
{
    struct timeline_input input = recording_open_timeline(recording, spending->profile);
    spending->since_ns = spending->life.begin;
    timeline_decode(&input,
                    &(struct timeline_visitor){.self = spending, .begin = on_begin, .end = on_end});
    recording_close_timeline(&input);
}

/* By position: the time in which each was the main thread's innermost region, or none was. The
 * caller frees them. */
static double *self_times(const struct process *process, uint32_t main_slot)
{
    const struct profile *profile = process->profile;
    double *ns = allocate(profile->region_count + 1, sizeof *ns);
    ns[0] = (double)process->wall_ns;
    for (size_t i = 0; i < profile->region_count; i++) {
        if (profile->regions[i].slot != main_slot)
            continue;
        double own = (double)ticks_duration_ns(&profile->scale, profile->regions[i].ticks);
        ns[i + 1] += own;
        ns[process->calls.nodes[i].up] -= own;
    }
    return ns;
}

static const char *why_regions_lack(const struct spending *spending, const struct spender *spender)
{
    if (spender->absence.length)
        return spender->absence.bytes;
    if (spending->no_timeline)
        return spending->no_timeline;
    if (spender->is_traced)
        return "none of its calls on the timeline lies between two of the node's samples";
    return "no timeline has the node's samples of that time";
}

static struct amount amount_of(uint32_t metric, struct growth growth, double time_ns,
                               const char *if_absent)
{
    bool has_part = growth.ns > 0;
    return (struct amount){.metric = metric,
                           .value = growth.amount,
                           .measurements = {.count = has_part,
                                            .ns = growth.ns,
                                            .weight = time_ns,
                                            .absence = has_part ? NULL : if_absent}};
}

static struct node_part give_parts(struct call_tree *calls, const struct spending *spending,
                                   const struct spender *spender, const double *self_ns)
{
    const struct profile *profile = spending->profile;
    const uint32_t metric = spender->counter->metric;
    const char *lack = why_regions_lack(spending, spender);
    const char *if_unsampled = "the node was not sampled while this process ran";
    struct growth whole = spender->whole, outside = whole;
    double wall_ns = self_ns[0];
    for (uint32_t position = 1; position <= profile->region_count; position++) {
        struct growth growth = spender->by_position[position];
        bool is_main = profile->regions[position - 1].slot == spending->main_slot;
        *row_amount(totals_row(&calls->launched, position), metric) =
            amount_of(metric, growth, self_ns[position],
                      is_main ? lack : "a node's totals go to the main thread's regions");
        outside = (struct growth){outside.amount - growth.amount, outside.ns - growth.ns};
        wall_ns += self_ns[position];
    }
    struct amount rest = amount_of(metric, outside, self_ns[0], if_unsampled);
    *row_amount(totals_row(&calls->launched, 0), metric) = rest;

    struct amount all = amount_of(metric, whole, wall_ns, if_unsampled);
    struct node_part part = {.metric = metric, .whole = node_part_reading(&all)};
    part.outside = part.whole;
    part.outside.value = fmaxl(rest.value, 0);
    if (profile->region_count && (!spender->is_traced || spending->no_timeline))
        part.outside = reading_absent(lack);
    return part;
}

static void find_spenders(struct spending *spending, const struct call_tree *calls,
                          const struct recording *recording, struct nodes *nodes,
                          struct notes *notes)
{
    for (size_t i = 0; i < calls->counter_count; i++) {
        const struct profile_metric *definition = calls->counters[i].definition;
        if (!is_node_metric(definition))
            continue;
        struct node_metric *metric = host_metric(
            nodes_visit(nodes, recording->host, notes),
            dictionary_source(calls->dictionary, definition->backend, definition->name));
        bool is_found = metric;
        NOTE(notes, is_found);
        if (is_found)
            *APPEND(spending->spenders, spending->count) = (struct spender){
                &calls->counters[i], metric,
                .by_position = allocate(calls->profile->region_count + 1, sizeof(struct growth))};
    }
}

static void consult_node(struct spender *spender, const struct spending *spending,
                         struct names *names, struct notes *notes)
{
    if (!notes_are_given(notes)) {
        struct reading total = spender->metric->total.reading;
        spender->whole = growth_over(spender->metric, spending->life, false);
        spender->is_traced = growth_over(spender->metric, spending->life, true).ns > 0;
        spender->absence = total.standing == ABSENT ? total.reason : text_of("");
    }
    note(notes, spender->by_position,
         (spending->profile->region_count + 1) * sizeof *spender->by_position);
    NOTE(notes, spender->whole);
    NOTE(notes, spender->is_traced);
    note_reason(notes, names, &spender->absence);
}

void analyse_node_parts(struct process *process, const struct recording *recording,
                        struct nodes *nodes, struct notes *notes)
{
    const struct profile *profile = process->profile;
    struct spending spending = {.profile = profile};
    find_spenders(&spending, &process->calls, recording, nodes, notes);
    if (!spending.count)
        return;
    spending.life = life_on_node(profile);
    spending.main_slot = main_slot_of(&process->calls);
    spending.no_timeline = why_no_timeline(profile, nodes->reads_timeline);
    if (!spending.no_timeline && profile->region_count && !notes_are_given(notes))
        follow_regions(&spending, recording);
    double *self_ns = self_times(process, spending.main_slot);
    for (size_t i = 0; i < spending.count; i++) {
        consult_node(&spending.spenders[i], &spending, &process->calls.dictionary->names, notes);
        *APPEND(process->node_parts, process->node_part_count) =
            give_parts(&process->calls, &spending, &spending.spenders[i], self_ns);
        free(spending.spenders[i].by_position);
    }
    free(self_ns);
    free(spending.spenders);
}
