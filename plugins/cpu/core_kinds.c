#include "core_kinds.h"

#include "sysfs_files.h"

#include <stdio.h>

/* Uncore PMUs have "cpumask" instead of "cpus", and the list is empty if all are offline. */
static bool serves_some_cores(int devices, const char *pmu, uint64_t *type)
{
    char path[NAME_MAX + sizeof "/cpus"], cpus[SYSFS_TEXT_BYTES];
    snprintf(path, sizeof path, "%s/cpus", pmu);
    if (pmtap_cpu_read_text(devices, path, cpus, sizeof cpus) != 0 || !*cpus)
        return false;
    snprintf(path, sizeof path, "%s/type", pmu);
    return pmtap_cpu_read_number(devices, path, type) == 0;
}

unsigned pmtap_cpu_find_core_kinds(const pmtap_host *host, uint32_t types[MAX_CORE_KINDS])
{
    struct listing devices = {.directory = pmtap_cpu_open_sysfs(host, PMU_DIRECTORY)};
    unsigned count = 0;
    uint64_t type;
    for (const char *pmu; count < MAX_CORE_KINDS && (pmu = listing_next(&devices));)
        if (serves_some_cores(devices.directory, pmu, &type))
            types[count++] = (uint32_t)type;
    small_file_close(devices.directory);
    return count;
}
