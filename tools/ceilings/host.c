#include "ceilings/host.h"

#include "reader/text.h"
#include "small_file.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct host_text host_read(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = string_vformat(format, arguments);
    va_end(arguments);
    struct host_text file;
    const long length = small_file_read(AT_FDCWD, path, file.text, sizeof file.text - 1);
    small_file_trim(file.text, length > 0 ? (size_t)length : 0);
    free(path);
    return file;
}

/* What follows the colon in the line of `key`, or null. */
static const char *value_of(const struct host_text *file, const char *key)
{
    const char *line = strstr(file->text, key), *colon = line ? strchr(line, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " \t") : NULL;
}

char *host_cpu_model(void)
{
    const struct host_text file = host_read("/proc/cpuinfo");
    const char *model = value_of(&file, "model name");
    return model ? text_printable((struct text){model, strcspn(model, "\n")}) : NULL;
}

/* No file, "max" and -1 all mean no limit. */
static double limit_in(const char *text)
{
    const double limit = strtod(text, NULL);
    return limit > 0 ? limit : INFINITY;
}

static void lower_to_group(struct host_limits *limits, const char *directory)
{
    const struct host_text quota = host_read("%s/cpu.max", directory);
    const char *period = strchr(quota.text, ' ');
    if (period)
        limits->cpus = fmin(limits->cpus, limit_in(quota.text) / strtod(period, NULL));
    limits->memory = fmin(limits->memory, limit_in(host_read("%s/memory.max", directory).text));

    /* The same in version 1 of cgroups. */
    const double period_us = strtod(host_read("%s/cpu.cfs_period_us", directory).text, NULL);
    if (period_us > 0)
        limits->cpus = fmin(limits->cpus,
                            limit_in(host_read("%s/cpu.cfs_quota_us", directory).text) / period_us);
    limits->memory =
        fmin(limits->memory, limit_in(host_read("%s/memory.limit_in_bytes", directory).text));
}

/* A line is "ID:CONTROLLERS:PATH". In a container, only the top of the path may exist. */
static void lower_to_hierarchy(struct host_limits *limits, const char *root, struct text line)
{
    text_split(&line, ':');
    const struct text controllers = text_split(&line, ':');
    char *directory =
        string_format("%s/sys/fs/cgroup/%.*s", root, (int)controllers.length, controllers.bytes);
    lower_to_group(limits, directory);
    while (line.length) {
        const struct text name = text_split(&line, '/');
        if (name.length) {
            string_append(&directory, "/%.*s", (int)name.length, name.bytes);
            lower_to_group(limits, directory);
        }
    }
    free(directory);
}

struct host_limits host_limits(const char *root)
{
    const struct host_text memory = host_read("%s/proc/meminfo", root);
    const char *available_kb = value_of(&memory, "MemAvailable");
    struct host_limits limits = {INFINITY, available_kb ? limit_in(available_kb) * 1024 : INFINITY};
    const struct host_text groups = host_read("%s/proc/self/cgroup", root);
    for (struct text rest = text_of(groups.text); rest.length;)
        lower_to_hierarchy(&limits, root, text_split(&rest, '\n'));
    return limits;
}

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t tick_ns(void)
{
    return 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

struct host_load host_load(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, STOLEN };
    struct host_load load = {clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_PROCESS_CPUTIME_ID), 0};
    struct host_text file = host_read("/proc/stat");
    char *next = file.text + strcspn(file.text, " ");
    for (int column = USER; column <= STOLEN; column++) {
        const uint64_t ticks = strtoull(next, &next, 10);
        load.all_ns += column == IDLE || column == IO_WAIT ? 0 : ticks * tick_ns();
    }
    return load;
}

double host_others(struct host_load before, struct host_load after)
{
    /* The kernel counts in ticks: each column is rounded, and each busy CPU may be one off. */
    const double wall = (double)(after.wall_ns - before.wall_ns);
    const double own = (double)(after.own_ns - before.own_ns);
    const double doubt = (6 + own / wall) * (double)tick_ns();
    return fmax(0, ((double)after.all_ns - (double)before.all_ns - own - doubt) / wall);
}
