/* A host's processes are the mean number alive at once, times the share of them that entered the
 * region; they are taken to be in it together. The threads of each are those with regions in or
 * below it, or its busy cores if counters of the whole process show more. A process that used more
 * CPU time than its threads with regions can, as when one thread counts for an OpenMP team, has the
 * mean of its busy cores, as an estimate. The product is at most the physical cores that the
 * processes may use, where those are known. */
#include "analysis/roofline/roofline_cores.h"

#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Of a core: what start-up and the kernel's accounting can add to a thread's own CPU time. */
#define SPARE_LOAD 0.25
#define NOTABLE_EXCESS_NS 50e6
#define MOST_CORES 1e6

struct life_edge {
    uint32_t host;
    uint64_t ns;
    int change;
};

static int by_host_then_time(const void *a, const void *b)
{
    const struct life_edge *left = a, *right = b;
    if (left->host != right->host)
        return ORDER(left->host, right->host);
    return left->ns != right->ns ? ORDER(left->ns, right->ns) : ORDER(left->change, right->change);
}

/* The mean over hosts of the most that are alive at once. Ranks do not take turns, but the
 * processes of a script do. */
static double members_per_host(const struct run *run)
{
    struct names hosts = {0};
    struct life_edge *edges = NULL;
    size_t count = 0;
    for (size_t i = 0; i < run->count + run->left_out; i++) {
        const struct recording *recording = run->recordings[i];
        const struct profile_process *process = &recording->process;
        if (recording->is_helper)
            continue;
        const struct tick_scale scale = tick_scale_between(process->start, process->latest);
        const uint32_t host = names_add(&hosts, recording->host);
        *APPEND(edges, count) = (struct life_edge){host, process->start.ns, 1};
        *APPEND(edges, count) =
            (struct life_edge){host, ticks_instant_ns(&scale, process->end_ticks), -1};
    }
    array_sort(edges, count, sizeof *edges, by_host_then_time);
    double sum = 0;
    for (size_t i = 0; i < count;) {
        long alive = 0, most = 1;
        for (const uint32_t host = edges[i].host; i < count && edges[i].host == host; i++)
            if ((alive += edges[i].change) > most)
                most = alive;
        sum += (double)most;
    }
    const double mean = hosts.count ? sum / (double)hosts.count : 1;
    names_free(&hosts);
    free(edges);
    return mean;
}

/* Hyperthreads, and threads that share a core, add no arithmetic unit. */
static uint32_t usable_cores(const struct survey *survey)
{
    const struct run_placement *placement = &survey->placement;
    const uint32_t host = placement->count ? placement->processes->host : 0;
    const struct machine *machine = placement_machine(placement, host);
    if (!machine)
        return 0;
    if (survey->run->left_out)
        return (uint32_t)machine->cores.count;
    struct cpu_mask cpus = {0};
    for (size_t i = 0; i < placement->count; i++)
        if (placement->processes[i].host == host)
            cpu_mask_join(&cpus, cpu_set(&placement->sets, placement->processes[i].bindings.cpus));
    const struct cpu_mask cores = cores_under(machine, &cpus);
    return cpu_mask_count(&cores);
}

static uint32_t cores_for_load(double load)
{
    return (uint32_t)fmin(fmax(ceil(load - SPARE_LOAD), 0), MOST_CORES);
}

static uint32_t unseen_team(const struct survey *survey)
{
    const struct row *whole = totals_find(&survey->tree.sums, WHOLE_PROCESS);
    const struct series *cpu_time =
        series_sampled(&survey->series, &survey->dictionary.names, "cpu-time");
    if (!whole || !cpu_time)
        return 0;
    const struct spread *spread = &survey->tree.spreads[whole - survey->tree.sums.rows];
    const double cpu_ns =
        (double)cpu_time->sum / survey->members - (double)survey->cost.threads_cpu_ns;
    if (spread->mean_ns <= 0 ||
        cpu_ns < (double)spread->most_slots * spread->mean_ns + NOTABLE_EXCESS_NS)
        return 0;
    const uint32_t team = cores_for_load(cpu_ns / spread->mean_ns);
    return team > spread->most_slots ? team : 0;
}

struct host_use host_use_of(const struct survey *survey)
{
    const uint32_t clock = metric_named(&survey->dictionary, text_of("task-clock"));
    return (struct host_use){
        .members = members_per_host(survey->run),
        .cores = usable_cores(survey),
        .unseen_team = unseen_team(survey),
        .task_clock = clock && survey->dictionary.metrics[clock - 1].was_counted ? clock : 0,
    };
}

/* In a call that is shorter than a read, task-clock is mostly that read's. */
static struct reading busy_cores(const struct survey *survey, const struct host_use *host,
                                 const struct row *row)
{
    if (!host->task_clock || (double)row->read_ns >= SPARE_LOAD * (double)row->time_ns)
        return reading_absent("");
    struct reading busy = comparison_reading(row, &survey->dictionary, host->task_clock - 1);
    const struct reading time = comparison_time(row, host->task_clock - 1);
    if (time.value <= 0)
        return reading_absent("");
    busy.value /= time.value;
    return reading_timed(busy, time);
}

const char *find_cores(struct roofline_point *point, const struct survey *survey,
                       const struct host_use *host, const struct row *row,
                       const struct spread *spread, bool is_of_team)
{
    const char *doubt = NULL;
    uint64_t threads = larger(spread->most_slots, 1);
    struct reading busy = busy_cores(survey, host, row);
    if (busy.standing != ABSENT && survey->dictionary.metrics[host->task_clock - 1].is_of_process) {
        threads = larger(threads, cores_for_load((double)busy.value));
    } else if (is_of_team && host->unseen_team > threads) {
        threads = host->unseen_team;
        busy = reading_absent("");
        doubt = "threads without regions were busy, so its cores are the process's mean; "
                "cpu.scope = process counts those of each region";
    }
    point->sharers = (uint32_t)fmax(round(host->members * spread->members / survey->members), 1);
    point->cores = (uint32_t)fmin((double)point->sharers * (double)threads,
                                  host->cores ? host->cores : MOST_CORES);
    busy.value *= 100.0L * point->sharers / point->cores;
    point->idlest = (struct unit_load){busy, text_of("the use of its cores")};
    return doubt;
}
