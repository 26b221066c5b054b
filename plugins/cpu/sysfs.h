/* Events as perf spells them: `pmu/event=0x3c,umask=0x1,edge/` or `pmu/alias/`. No heap. */
#ifndef PMTAP_CPU_SYSFS_H
#define PMTAP_CPU_SYSFS_H

#include "pmtap_plugin.h"

#include <stdbool.h>

enum { SYSFS_NAME_BYTES = 128, SYSFS_UNIT_BYTES = 32, SYSFS_PROBLEM_BYTES = 256 };

/* An event on one PMU. */
struct sysfs_event {
    char pmu[SYSFS_NAME_BYTES];
    uint32_t type;
    uint64_t config[3];          /* config, config1, config2 */
    double scale;                /* 1 unless an alias has one */
    char unit[SYSFS_UNIT_BYTES]; /* "" unless an alias has one */
    const char *modifiers;       /* what follows the last slash of the name */
    bool is_uncore;              /* the PMU has a cpumask, and cannot count for a thread */
};

typedef void (*sysfs_visitor)(void *context, const struct sysfs_event *event);

/* Like strcspn, but what lies between the slashes of an event is part of it. */
size_t pmtap_cpu_event_length(const char *text, const char *ends);

/* Visits the event on the PMU of that name, or else on each of its numbered instances; a `*` in
 * the PMU's name stands for any number. Fails with a sentence in `problem`: PMTAP_E_CONFIG for a
 * mistake in the name, PMTAP_E_ABSENT if this machine has no such PMU. */
int pmtap_cpu_each_sysfs_event(const pmtap_host *host, const char *name, sysfs_visitor visit,
                               void *context, char problem[SYSFS_PROBLEM_BYTES]);

/* The same, for the first instance alone. */
int pmtap_cpu_encode_sysfs(const pmtap_host *host, const char *name, struct sysfs_event *event,
                           char problem[SYSFS_PROBLEM_BYTES]);

/* Offers `pmu/alias/` for every alias, once for all instances of a PMU. */
void pmtap_cpu_list_sysfs(const pmtap_host *host, pmtap_offer offer, void *listener);

#endif
