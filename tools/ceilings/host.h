/* What the host lets this process use, and what else it is doing. */
#ifndef PMTAP_CEILINGS_HOST_H
#define PMTAP_CEILINGS_HOST_H

#include <stdint.h>
#include <time.h>

/* The start of a file of sysfs or procfs, without its last line break; empty if there is none. */
struct host_text {
    char text[4096];
};
struct host_text host_read(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Printable, for the caller to free; or null. */
char *host_cpu_model(void);

/* Each is INFINITY if nothing limits it. */
struct host_limits {
    double cpus;   /* by the quotas of this cgroup and those above it */
    double memory; /* bytes, by their limits and by what is available */
};

/* `root` goes before /proc and /sys. */
struct host_limits host_limits(const char *root);

uint64_t clock_ns(clockid_t clock);

struct host_load {
    uint64_t wall_ns, own_ns, all_ns; /* the last two are CPU time */
};
struct host_load host_load(void);

/* How many CPUs other programs kept busy between the two, at the least. */
double host_others(struct host_load before, struct host_load after);

#endif
