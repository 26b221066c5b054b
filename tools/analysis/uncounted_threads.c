#include "analysis/uncounted_threads.h"

#include <math.h>
#include <pmtap_plugin.h>

#define NOTABLE_FACTOR 1.5
#define NOTABLE_EXCESS_NS 50e6

static bool is_of_thread(const struct counter *counter)
{
    return counter->column && counter->definition->scope == PMTAP_OF_THREAD;
}

/* The time in which a slot's thread is known to have been off the CPU. */
static double waiting_ns(const struct call_tree *calls, const struct thread_part *thread,
                         const struct counter *task_clock)
{
    const struct profile *profile = calls->profile;
    double ns = 0;
    for (size_t i = 0; task_clock && i < thread->region_count; i++) {
        const struct profile_region *region = &profile->regions[thread->regions[i]];
        if (region->up)
            continue;
        uint64_t columns[PMTAP_COLUMN_LIMIT];
        region_columns(region, columns);
        struct amount busy = read_counter(task_clock, columns, region->calls);
        if (busy.own.read == region->calls && !busy.is_scaled && !region->open_start)
            ns += fmax((double)(ticks_duration_ns(&profile->scale, region->ticks) - busy.value), 0);
    }
    return ns;
}

/* A thread may have been busy all the while that it was outside its regions. */
static double most_counted_ns(const struct process *process, const struct counter *task_clock)
{
    double ns = 0;
    for (size_t i = 0; i < process->calls.thread_count; i++) {
        const struct thread_part *thread = &process->calls.threads[i];
        if (thread->region_count)
            ns +=
                fmax((double)process->wall_ns - waiting_ns(&process->calls, thread, task_clock), 0);
    }
    return ns;
}

void uncounted_add(struct uncounted *uncounted, const struct process *process)
{
    const struct call_tree *calls = &process->calls;
    const struct counter *task_clock = NULL;
    bool counts_threads = false, has_scope = false;
    for (size_t i = 0; i < calls->counter_count; i++) {
        const struct counter *counter = &calls->counters[i];
        if (!is_of_thread(counter))
            continue;
        counts_threads = true;
        has_scope |= text_is(counter->definition->backend, "cpu");
        if (text_is(counter->definition->name, "task-clock"))
            task_clock = counter;
    }
    const struct series *cpu_time =
        series_sampled(&process->series, &calls->dictionary->names, "cpu-time");
    /* Threads that found no slot have a warning of their own, with another cure. */
    if (!counts_threads || !cpu_time || !process->threads ||
        process->profile->losses[PMTAP_LOSS_THREADS])
        return;
    double cpu_ns = (double)(cpu_time->sum - process->cost.threads_cpu_ns);
    double counted_ns = most_counted_ns(process, task_clock);
    if (!(cpu_ns > NOTABLE_FACTOR * counted_ns && cpu_ns > counted_ns + NOTABLE_EXCESS_NS))
        return;
    uncounted->processes++;
    uncounted->cpu_ns += cpu_ns;
    uncounted->counted_ns += counted_ns;
    uncounted->has_scope |= has_scope;
}

char *uncounted_note(const struct uncounted *uncounted, uint32_t processes)
{
    if (!uncounted->processes)
        return NULL;
    char *note = string_format("counters miss threads without regions, which used at least %.0f%% "
                               "of the CPU time",
                               floor(100 * (1 - uncounted->counted_ns / uncounted->cpu_ns)));
    if (processes > 1)
        string_append(&note, " in %u of %u processes", uncounted->processes, processes);
    string_append(&note, " (%sgive them regions with pmtap_begin_in)",
                  uncounted->has_scope ? "set cpu.scope = process, or " : "");
    return note;
}
