#include "analysis/process.h"

#include "analysis/devices/device_time.h"
#include "analysis/nodes/node_parts.h"
#include "analysis/regions/elapsed.h"
#include "analysis/regions/formulas.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* What a hook adds to a call, with its message, over a region's begin and end. */
#define PAIRS_PER_LIBRARY_CALL 2.5

uint64_t median_of(uint64_t *values, size_t count)
{
    sort_numbers(values, count);
    uint64_t low = values[(count - 1) / 2], high = values[count / 2];
    return low + (high - low) / 2;
}

static struct step_times step_times_of(const struct profile *profile)
{
    const struct profile_steps *steps = &profile->steps;
    if (!steps->count)
        return (struct step_times){0};
    uint64_t sample[PMTAP_STEP_SAMPLES] = {steps->ticks / steps->count};
    struct cursor items = steps->sample.items;
    for (size_t i = 0; i < steps->sample.count; i++)
        sample[i] = cursor_number(&items);
    const struct tick_scale *scale = &profile->scale;
    return (struct step_times){
        .count = steps->count,
        .total_ns = ticks_duration_ns(scale, steps->ticks),
        .median_ns = ticks_duration_ns(scale, median_of(sample, larger(steps->sample.count, 1))),
        .first_ns = ticks_duration_ns(scale, steps->first_ticks),
        .slowest = steps->slowest,
        .slowest_ns = ticks_duration_ns(scale, steps->slowest_ticks),
        .is_median_estimated = steps->sample.count < steps->count,
    };
}

static uint64_t cost_of_thread_ns(const struct call_tree *calls, const struct thread_part *thread)
{
    const struct profile *profile = calls->profile;
    double ticks = 0;
    for (size_t i = 0; i < thread->region_count; i++) {
        const struct profile_region *region = &profile->regions[thread->regions[i]];
        double reads = 2 * (double)calls_with_counters(profile, region);
        double weight =
            calls->nodes[thread->regions[i]].is_library_call ? PAIRS_PER_LIBRARY_CALL : 1;
        ticks += weight * (double)region->calls * (double)profile->cost.ticks_per_1000_pairs +
                 reads * (double)profile->cost.ticks_per_1000_reads;
    }
    ticks /= 1000;
    return ticks_duration_ns(&profile->scale, ticks < 0x1p64 ? (uint64_t)ticks : UINT64_MAX);
}

static struct own_cost cost_of(const struct process *process)
{
    const struct profile *profile = process->profile;
    struct own_cost cost = {
        .is_known = profile->cost.is_known && process->wall_ns,
        .startup_ns = ticks_duration_ns(&profile->scale, profile->cost.startup_ticks),
        .threads_cpu_ns = profile->cost.own_cpu_ns,
    };
    for (size_t i = 0; i < process->calls.thread_count; i++) {
        uint64_t thread_ns = cost_of_thread_ns(&process->calls, &process->calls.threads[i]);
        cost.regions_ns = capped_sum(cost.regions_ns, thread_ns);
        cost.busiest_ns = larger(cost.busiest_ns, thread_ns);
    }
    if (cost.is_known)
        cost.share =
            ((double)cost.busiest_ns + (double)cost.startup_ns + (double)cost.threads_cpu_ns) /
            (double)process->wall_ns;
    /* pmtap's own threads run beside the program, so in a very short run the sum can exceed it. */
    if (cost.share > 1)
        cost.share = 1;
    return cost;
}

static void find_open_stack(struct process *process, const struct thread_part *thread)
{
    const struct profile *profile = process->profile;
    uint64_t latest = 0;
    uint32_t path = WHOLE_PROCESS;
    for (size_t i = 0; i < thread->region_count; i++) {
        uint64_t start = profile->regions[thread->regions[i]].open_start;
        if (start && start >= latest) {
            latest = start;
            path = process->calls.nodes[thread->regions[i]].path;
        }
    }
    uint64_t open_ticks = capped_difference(profile->process.end_ticks, latest);
    if (latest)
        *APPEND(process->stacks, process->stack_count) =
            (struct open_stack){thread->slot, path, ticks_duration_ns(&profile->scale, open_ticks)};
}

static struct totals sum_threads(const struct process *process, bool is_flat)
{
    struct totals totals = {0};
    struct stays stays = {0};
    for (size_t i = 0; i < process->calls.thread_count; i++) {
        struct totals thread =
            call_tree_thread(&process->calls, &process->calls.threads[i], is_flat);
        totals_merge(&totals, &thread);
        stays_add(&stays, &thread);
        totals_free(&thread);
    }
    stays_settle(&stays, &totals);
    if (process->calls.thread_count > 1)
        tighten_ceilings(&totals, &process->calls, is_flat);
    for (size_t i = 0; i < totals.count; i++)
        row_lower_ceiling(&totals.rows[i], process->wall_ns);
    struct row *whole = totals_row(&totals, WHOLE_PROCESS);
    const struct row *outside = totals_find(&process->calls.launched, 0);
    if (outside)
        row_merge(whole, outside, MERGE_VALUES);
    device_use_add(&whole->device, &process->calls.device_defaults);
    whole->device.doubt = process->doubt;
    whole->calls = whole->threads = 1;
    whole->self_ns = capped_difference(process->wall_ns, whole->elapsed_ns);
    if (is_loose_bound((double)whole->elapsed_ns, (double)whole->ceiling_ns))
        whole->unsure_ns = whole->ceiling_ns - whole->elapsed_ns;
    whole->count_doubts = count_doubts_of(process->profile);
    whole->time_ns = whole->longest_ns = whole->elapsed_ns = whole->ceiling_ns = process->wall_ns;
    return totals;
}

void process_analyse(struct process *process, const struct recording *recording,
                     const struct profile *profile, struct dictionary *dictionary,
                     struct sharing *sharing, struct nodes *nodes, unsigned wanted,
                     struct notes *notes)
{
    uint64_t ticks = capped_difference(profile->process.end_ticks, profile->process.start.ticks);
    *process = (struct process){
        .profile = profile,
        .wall_ns = ticks_duration_ns(&profile->scale, ticks),
        .series = series_of_process(profile, &dictionary->names),
        .steps = step_times_of(profile),
    };
    call_tree_init(&process->calls, dictionary, profile);
    process->formulas = formulas_of_process(profile, dictionary, &process->formula_count);
    process->devices = devices_of_process(profile, &process->series, dictionary);
    struct matches matches = matches_of_process(
        recording, profile, wanted & WANT_TIMELINE && profile->process.has_timeline, notes);
    process->work = work_of_process(&process->calls, &matches);
    analyse_device_time(process, recording, &matches, sharing, wanted & WANT_TIMELINE, notes);
    matches_free(&matches);
    analyse_node_parts(process, recording, nodes, notes);
    process->files = io_files_of(profile);
    if (wanted & WANT_TIMELINE && wanted & WANT_IO_STEPS)
        process->io_trace = io_trace_of(recording, &process->calls, notes);
    process->samples =
        stack_samples_of(recording, profile,
                         wanted & WANT_SAMPLES ? &(struct interval){0, UINT64_MAX} : NULL, notes);
    if (wanted & WANT_HISTORY)
        process->history = history_of(recording, profile, wanted & WANT_TIMELINE, notes);
    process->cost = cost_of(process);
    for (size_t i = 0; i < process->calls.thread_count; i++) {
        const struct thread_part *part = &process->calls.threads[i];
        const struct profile_thread *thread = profile_thread(profile, part->slot);
        find_open_stack(process, part);
        if (part->region_count)
            process->threads = capped_sum(process->threads, larger(thread ? thread->users : 0, 1));
    }
    if (wanted & WANT_TREE)
        process->tree = sum_threads(process, false);
    if (wanted & WANT_FLAT)
        process->flat = sum_threads(process, true);
}

void process_free(struct process *process)
{
    call_tree_free(&process->calls);
    totals_free(&process->tree);
    totals_free(&process->flat);
    series_free(&process->series);
    free(process->stacks);
    free(process->formulas);
    free(process->node_parts);
    devices_free(&process->devices);
    work_free(&process->work);
    stack_samples_free(&process->samples);
    history_free(&process->history);
    io_files_free(&process->files);
    io_trace_free(&process->io_trace);
    *process = (struct process){0};
}

long double process_traced_ns(const struct process *process)
{
    return process->traced_ns.standing == ABSENT ? NAN : process->traced_ns.value;
}

struct reading counter_in_row(const struct process *process, const struct counter *counter,
                              const struct row *row)
{
    return row_reading(row, process->calls.dictionary, counter->metric,
                       counter->definition->reason);
}
