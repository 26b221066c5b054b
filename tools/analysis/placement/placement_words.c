#include "analysis/placement/placement_words.h"

#include "analysis/warnings.h"
#include "reader/memory.h"

#include <stdlib.h>

enum { LIST_BYTES = 48, LISTED_THREADS = 4 };

#define RANK_CURE "as with srun --cpu-bind=cores or mpirun --bind-to core"
#define THREAD_CURE "as with srun --cpus-per-task=N or mpirun --map-by slot:PE=N"
#define PLACES_CURE "OMP_PLACES=cores OMP_PROC_BIND=spread"

void string_absorb(char **string, const char *before, char *more)
{
    string_append(string, "%s%s", before, more);
    free(more);
}

/* Cut after an item. */
static char *list_named(const char *noun, size_t count, const char *list)
{
    const char *cut = strlen(list) > LIST_BYTES ? memrchr(list, ',', LIST_BYTES) : NULL;
    return string_format("%s%s%s%.*s%s", noun, *noun && count > 1 ? "s" : "", *noun ? " " : "",
                         (int)(cut ? (size_t)(cut - list) : strlen(list)), list, cut ? ",..." : "");
}

char *numbers_named(const char *noun, const struct cpu_mask *numbers)
{
    return list_named(noun, cpu_mask_count(numbers), cpu_mask_text(numbers).text);
}

char *roster_named(const struct roster *roster)
{
    char *list = members_listed(roster->items, roster->count);
    const bool has_ranks = roster->count && roster->items[0].rank != NO_RANK;
    char *named = list_named(has_ranks ? "rank" : "", roster->count, list);
    free(list);
    return named;
}

char *accelerator_place(const struct accelerator *accelerator)
{
    char *place = cpu_mask_count(&accelerator->numa)
                      ? numbers_named("NUMA node", &accelerator->numa)
                      : string_format("unknown NUMA nodes");
    if (accelerator->package != NO_PACKAGE)
        string_append(&place, " of package %d", accelerator->package);
    return place;
}

/* Crowds ----------------------------------------------------------------------------------- */

enum { OF_THREADS = 1, ON_HYPERTHREADS = 2, CROWD_KINDS = 4 };

static unsigned kind_of(const struct run_placement *placement, const struct crowd *crowd)
{
    const struct roster roster = crowd_roster(placement, crowd);
    free(roster.items);
    return (roster.count < crowd->count ? OF_THREADS : 0) |
           (crowd->has_enough_cpus ? ON_HYPERTHREADS : 0);
}

static char *crowd_named(const struct run_placement *placement, const struct crowd *crowd)
{
    const struct roster roster = crowd_roster(placement, crowd);
    char *who = NULL;
    if (roster.count < crowd->count) {
        string_append(&who, "%zu busy threads (tids", crowd->count);
        for (size_t i = 0; i < crowd->count && i < LISTED_THREADS; i++)
            string_append(&who, "%s %u", i ? "," : "", crowd->threads[i].tid);
        string_append(&who, "%s) of ", crowd->count > LISTED_THREADS ? ", ..." : "");
    }
    string_absorb(&who, "", roster_named(&roster));
    free(roster.items);
    return who;
}

static const char *cure_of(const struct run_placement *placement, const struct crowd *crowd)
{
    static const char *const cures[CROWD_KINDS] = {
        [0] = "bind each to a core of its own, " RANK_CURE,
        [OF_THREADS] =
            "run fewer threads, or give each process a core for each thread, " THREAD_CURE
            ", and set " PLACES_CURE,
        [ON_HYPERTHREADS] = "bind each to a whole core, as with srun --hint=nomultithread or "
                            "mpirun --map-by core --bind-to core",
        [OF_THREADS | ON_HYPERTHREADS] =
            "bind each to a whole core, as with srun --hint=nomultithread and " PLACES_CURE,
    };
    const struct machine *machine = placement_machine(placement, crowd->host);
    if (cpu_mask_within(&machine->cpus, cpu_set(&placement->sets, crowd->cpus)))
        return "that is the whole machine: run fewer ranks or threads on it";
    return cures[kind_of(placement, crowd)];
}

static char *crowd_described(const struct run_placement *placement, const struct crowd *crowd)
{
    const struct cpu_mask *cpus = cpu_set(&placement->sets, crowd->cpus);
    const struct cpu_mask cores = cores_under(placement_machine(placement, crowd->host), cpus);
    char *line = crowd_named(placement, crowd);
    string_append(&line, " shared %s", crowd->has_enough_cpus ? "the hyperthreads of " : "");
    if (cpu_mask_count(&cores))
        string_absorb(&line, "", numbers_named("core", &cores));
    else
        string_append(&line, "unknown cores");
    string_absorb(&line, " (", numbers_named("CPU", cpus));
    string_absorb(&line, ") of ", text_printable(names_text(&placement->hosts, crowd->host)));
    string_append(&line, " for %.0f%% of the run", crowd->share * 100);
    if (crowd->unused_cores)
        string_append(&line, ", with %u core%s unused", crowd->unused_cores,
                      crowd->unused_cores > 1 ? "s" : "");
    return line;
}

static void append_likewise(char **line, const struct run_placement *placement,
                            const bool *is_among, size_t others)
{
    struct roster roster = {0};
    for (size_t i = 0; i < placement->count; i++)
        if (is_among[i])
            roster_add(&roster, placement->processes[i].member);
    if (others) {
        string_append(line, "; %zu more such case%s", others, others > 1 ? "s" : "");
        string_absorb(line, ", in ", roster_named(&roster));
    }
    free(roster.items);
}

static void warn_of_crowds(const struct run_placement *placement, unsigned kind,
                           struct lines *warnings)
{
    const struct crowd *worst = NULL;
    for (size_t i = 0; i < placement->crowd_count; i++) {
        const struct crowd *crowd = &placement->crowds[i];
        if (kind_of(placement, crowd) == kind &&
            (!worst || crowd->share * (double)crowd->count > worst->share * (double)worst->count))
            worst = crowd;
    }
    if (!worst)
        return;
    bool *is_among = allocate(placement->count, sizeof *is_among);
    size_t others = 0;
    for (size_t i = 0; i < placement->crowd_count; i++) {
        const struct crowd *crowd = &placement->crowds[i];
        if (crowd == worst || kind_of(placement, crowd) != kind)
            continue;
        others++;
        for (size_t n = 0; n < crowd->count; n++)
            is_among[crowd->threads[n].process] = true;
    }
    char *line = crowd_described(placement, worst);
    append_likewise(&line, placement, is_among, others);
    lines_add(warnings, "%s (%s)", line, cure_of(placement, worst));
    free(line);
    free(is_among);
}

/* Devices ---------------------------------------------------------------------------------- */

static char *far_device_described(const struct run_placement *placement,
                                  const struct placed_process *process,
                                  const struct placed_device *device)
{
    const struct machine *machine = placement_machine(placement, process->host);
    const struct cpu_mask *cpus = cpu_set(&placement->sets, process->bindings.cpus);
    const struct cpu_mask packages = parts_under(&machine->packages, cpus);
    char *line =
        roster_named(&(struct roster){&(struct member){process->member.rank, process->pid}, 1});
    string_absorb(&line, " is bound to ", numbers_named("package", &packages));
    string_absorb(&line, " (", numbers_named("CPU", cpus));
    string_absorb(&line, ") of ", text_printable(names_text(&placement->hosts, process->host)));
    string_absorb(&line, device->ran_work ? ", but drives " : ", but its only device is ",
                  text_printable(names_text(&placement->texts, device->name)));
    string_absorb(&line, ", which is near ", accelerator_place(device->accelerator));
    return line;
}

static void warn_of_far_devices(const struct run_placement *placement, struct lines *warnings)
{
    bool *is_among = allocate(placement->count, sizeof *is_among);
    char *line = NULL, *near_cpus = NULL;
    size_t others = 0;
    for (size_t i = 0; i < placement->count; i++) {
        const struct placed_process *process = &placement->processes[i];
        for (size_t n = 0; n < process->device_count; n++) {
            const struct placed_device *device = &process->devices[n];
            if (device->is_far && line) {
                is_among[i] = true;
                others++;
            } else if (device->is_far) {
                const struct parts *packages =
                    &placement_machine(placement, process->host)->packages;
                line = far_device_described(placement, process, device);
                near_cpus =
                    numbers_named("CPU", &packages->items[device->accelerator->package].cpus);
            }
        }
    }
    if (line) {
        append_likewise(&line, placement, is_among, others);
        lines_add(warnings,
                  "%s (bind each process near its device, here to %s, or give it a nearer one, as "
                  "with srun --gpu-bind=closest)",
                  line, near_cpus);
    }
    free(near_cpus);
    free(line);
    free(is_among);
}

void placement_warn(const struct run_placement *placement, struct lines *warnings)
{
    for (unsigned kind = 0; kind < CROWD_KINDS; kind++)
        warn_of_crowds(placement, kind, warnings);
    warn_of_far_devices(placement, warnings);
}
