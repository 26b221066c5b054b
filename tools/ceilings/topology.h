/* The cores that may be used, and what they share. */
#ifndef PMTAP_CEILINGS_TOPOLOGY_H
#define PMTAP_CEILINGS_TOPOLOGY_H

#include "cpu_mask.h"

enum { CORE_CACHES = 3 };

/* The caches come first, so a level less one is its domain. */
enum domain { DOMAIN_L1, DOMAIN_L2, DOMAIN_L3, DOMAIN_NODE, DOMAIN_PACKAGE, DOMAINS };

struct core {
    unsigned cpu;                      /* the first of its hardware threads that is allowed */
    unsigned domains[DOMAINS];         /* equal for cores that share one; below CPU_MASK_BITS */
    uint64_t cache_bytes[CORE_CACHES]; /* of the whole cache; 0 if none is known */
};

struct topology {
    struct core *cores;
    size_t core_count;
    char *model;           /* printable, or null */
    const char *described; /* the variable that hwloc took in place of this machine, or null */
};

/* Through hwloc, or else from sysfs. Returns null, or an error that the caller frees. Free the
 * topology either way. */
char *topology_read(struct topology *topology, const struct cpu_mask *allowed);
void topology_free(struct topology *topology);

/* Finds no core if hwloc is missing. */
char *topology_from_hwloc(struct topology *topology, const struct cpu_mask *allowed);

/* `root` goes before /sys. A CPU of which nothing is known is a core without caches. */
void topology_from_sysfs(struct topology *topology, const struct cpu_mask *allowed,
                         const char *root);

#endif
