/* The aliases in sysfs, for `pmtap list`. */
#include "sysfs.h"
#include "sysfs_files.h"

#include <stdio.h>
#include <string.h>

struct family {
    const char *pmu; /* the instance whose turn it is */
    unsigned count;
    bool is_first, is_uncore;
};

static void count_instance(void *context, const struct sysfs_event *event)
{
    struct family *family = context;
    if (family->count++ == 0)
        family->is_first = strcmp(event->pmu, family->pmu) == 0;
    family->is_uncore = event->is_uncore;
}

/* Returns the length of the name that stands for the PMU and its siblings; 0 if it is not the
 * first of them. */
static int find_family(const pmtap_host *host, int devices, struct family *family)
{
    char name[NAME_MAX + 16], problem[SYSFS_PROBLEM_BYTES];
    int length = (int)(pmtap_cpu_instance_suffix(family->pmu) - family->pmu);
    snprintf(name, sizeof name, "%.*s", length, family->pmu);
    const int namesake = pmtap_cpu_open_below(devices, name);
    small_file_close(namesake);
    if (namesake >= 0)
        length = (int)strlen(family->pmu);
    snprintf(name, sizeof name, "%.*s/config=0/", length, family->pmu);
    pmtap_cpu_each_sysfs_event(host, name, count_instance, family, problem);
    return family->is_first ? length : 0;
}

static void list_pmu(const pmtap_host *host, int devices, const char *pmu, pmtap_offer offer,
                     void *listener)
{
    char name[2 * NAME_MAX + 16], terms[SYSFS_PROBLEM_BYTES], help[2 * SYSFS_PROBLEM_BYTES];
    char scope[64] = "";
    struct family family = {.pmu = pmu};
    const int length = find_family(host, devices, &family);
    if (!length)
        return;
    if (family.is_uncore)
        snprintf(scope, sizeof scope, "; for the whole node, from %u PMU%s", family.count,
                 family.count == 1 ? "" : "s");
    snprintf(name, sizeof name, "%s/events", pmu);
    struct listing aliases = {.directory = pmtap_cpu_open_below(devices, name)};
    for (const char *alias; (alias = listing_next(&aliases));) {
        if (pmtap_cpu_is_alias_note(alias) ||
            pmtap_cpu_read_text(aliases.directory, alias, terms, sizeof terms) != 0)
            continue;
        snprintf(name, sizeof name, "%.*s/%s/", length, pmu, alias);
        snprintf(help, sizeof help, "%s%s", terms, scope);
        offer(listener, name, help);
    }
    small_file_close(aliases.directory);
}

void pmtap_cpu_list_sysfs(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    struct listing devices = {.directory = pmtap_cpu_open_sysfs(host, PMU_DIRECTORY)};
    for (const char *pmu; (pmu = listing_next(&devices));)
        list_pmu(host, devices.directory, pmu, offer, listener);
    small_file_close(devices.directory);
}
