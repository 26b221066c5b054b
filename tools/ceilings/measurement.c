#include "ceilings/measurement.h"

#include "ceilings/host.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A host is busy beyond either. Daemons take a little of a large one at all times. */
#define LEAST_ON_CPU 0.9
#define MOST_OTHER_CPUS(online) fmax(0.25, 0.02 * (double)(online))

enum { LEAST_SET_NS = 300000000 };

static char *choose_kernels(struct kernels *kernels, const char *name)
{
    struct kernels usable[MOST_KERNELS];
    const size_t count = kernels_usable(usable);
    for (size_t i = 0; i < count; i++) {
        *kernels = usable[i];
        if (!name || strcmp(name, kernels->name) == 0)
            return NULL;
    }
    char *error = string_format("this CPU does not run the %s kernels; choose from", name);
    for (size_t i = 0; i < count; i++)
        string_append(&error, "%s %s", i ? "," : "", usable[i].name);
    return error;
}

static char *read_topology(struct topology *topology)
{
    struct cpu_mask allowed = {0};
    if (sched_getaffinity(0, sizeof allowed, (cpu_set_t *)&allowed) != 0)
        return string_format("cannot learn which CPUs may be used: %s", strerror(errno));
    return topology_read(topology, &allowed);
}

static double memory_within_ulimits(double bytes)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY}, data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return fmin(bytes, fmin((double)space.rlim_cur, (double)data.rlim_cur));
}

/* More threads than a quota pays for would be stopped for most of each period. */
static char *plan_sets(struct measurement *measurement, const struct topology *topology,
                       struct cpu_mask counts)
{
    const struct host_limits limits = host_limits("");
    const unsigned most = (unsigned)fmin((double)topology->core_count, fmax(1, limits.cpus));
    const bool is_rationed = most < topology->core_count;
    const unsigned excess = cpu_mask_next(&counts, most + 1);
    if (excess < CPU_MASK_BITS)
        return string_format("cannot measure %u cores: %s allows %u", excess,
                             is_rationed ? "the cgroup's quota" : "this process's set of CPUs",
                             most);
    if (!cpu_mask_count(&counts)) {
        cpu_mask_add(&counts, 1);
        cpu_mask_add(&counts, most);
        if (is_rationed)
            lines_add(&measurement->warnings, "the cgroup's quota allowed only %u of %zu cores",
                      most, topology->core_count);
    }
    EACH_CPU (cores, &counts)
        APPEND(measurement->sets, measurement->set_count)->plan =
            plan_make(topology, cores, memory_within_ulimits(limits.memory));
    return NULL;
}

static void warn_if_busy(struct measurement *measurement, double other_cpus)
{
    double on_cpu = 1;
    for (size_t i = 0; i < measurement->set_count; i++)
        for (int kind = 0; kind < CEILING_KINDS; kind++)
            if (measurement->sets[i].peaks[kind].rate)
                on_cpu = fmin(on_cpu, measurement->sets[i].peaks[kind].on_cpu);
    if (other_cpus > MOST_OTHER_CPUS(sysconf(_SC_NPROCESSORS_ONLN)))
        lines_add(&measurement->warnings,
                  "the host was busy: other programs took %.1f CPUs, so the values may be too low",
                  other_cpus);
    if (on_cpu < LEAST_ON_CPU)
        lines_add(&measurement->warnings,
                  "the host was busy: in the best trial of one value the threads ran for only "
                  "%.0f%% of the time, so it is too low",
                  floor(100 * on_cpu));
}

static char *run_sets(struct measurement *measurement, uint64_t time_ns)
{
    const uint64_t set_ns = time_ns / measurement->set_count;
    const struct host_load before = host_load();
    char *error = NULL;
    progress_begin("measuring", measurement->set_count);
    for (size_t i = 0; i < measurement->set_count && !error; i++) {
        struct measured_set *set = &measurement->sets[i];
        error = trials_run(&set->plan, &measurement->kernels, set_ns, set->peaks);
        progress_advance(1);
    }
    progress_end();
    if (set_ns < LEAST_SET_NS)
        lines_add(&measurement->warnings, "--time was too short for steady values");
    warn_if_busy(measurement, host_others(before, host_load()));
    return error;
}

static void describe(struct measurement *measurement, struct topology *topology)
{
    struct utsname system = {0};
    uname(&system);
    measurement->host = text_printable(text_of(system.nodename));
    measurement->model = topology->model;
    topology->model = NULL;
    const time_t now = time(NULL);
    struct tm utc;
    strftime(measurement->date, sizeof measurement->date, "%FT%TZ", gmtime_r(&now, &utc));
    if (topology->described)
        lines_add(&measurement->warnings, "cores and caches were taken from %s, not from the host",
                  topology->described);
}

char *measurement_take(struct measurement *measurement, const struct measurement_options *options)
{
    *measurement = (struct measurement){0};
    struct topology topology = {0};
    char *error = choose_kernels(&measurement->kernels, options->vectors);
    if (!error)
        error = read_topology(&topology);
    if (!error) {
        describe(measurement, &topology);
        error = plan_sets(measurement, &topology, options->core_counts);
    }
    topology_free(&topology);
    return error ? error : run_sets(measurement, options->time_ns);
}

void measurement_free(struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->set_count; i++)
        free(measurement->sets[i].plan.seats);
    free(measurement->sets);
    free(measurement->model);
    free(measurement->host);
    lines_free(&measurement->warnings);
    *measurement = (struct measurement){0};
}
