#include "node_events.h"

#include "error_text.h"
#include "events.h"
#include "sysfs_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define CPU_DIRECTORY "devices/system/cpu"
#define FABRIC(channel) "amd_df/event=" #channel ",umask=0x38/"

enum { READ, WRITTEN, BOTH, PACKAGE_ENERGY, DRAM_ENERGY };
enum { MOST_PARTS = 8, MOST_CPUS = 1 << 16 };

const struct portable_event pmtap_cpu_portable_events[] = {
    [READ] = {"dram-bytes-read", "B", "Bytes that the node read from memory", NULL},
    [WRITTEN] = {"dram-bytes-written", "B", "Bytes that the node wrote to memory", NULL},
    [BOTH] = {"dram-bytes", "B", "Bytes that the node read from memory or wrote to it", NULL},
    [PACKAGE_ENERGY] = {"package-energy", "J", "Energy of the node's CPU packages", "package"},
    [DRAM_ENERGY] = {"dram-energy", "J", "Energy of the node's memory", "dram"},
    {0},
};

/* Of the recipes for an event, the first whose PMU is here is taken. */
static const struct recipe {
    int event;
    unsigned step; /* 0: the alias's scale */
    const char *parts[MOST_PARTS];
    bool is_fabric;
} recipes[] = {
    {READ, 64, .parts = {"uncore_imc/cas_count_read/"}},
    {WRITTEN, 64, .parts = {"uncore_imc/cas_count_write/"}},
    {BOTH, 64, .parts = {"uncore_imc/cas_count_read/", "uncore_imc/cas_count_write/"}},
    {READ, 64, .parts = {"amd_umc/event=0x0a,rdwrmask=1/"}},
    {WRITTEN, 64, .parts = {"amd_umc/event=0x0a,rdwrmask=2/"}},
    {BOTH, 64, .parts = {"amd_umc/event=0x0a,rdwrmask=1/", "amd_umc/event=0x0a,rdwrmask=2/"}},
    {BOTH, 64, .is_fabric = true,
     .parts = {FABRIC(0x007), FABRIC(0x047), FABRIC(0x087), FABRIC(0x0c7), FABRIC(0x107),
               FABRIC(0x147), FABRIC(0x187), FABRIC(0x1c7)}},
    {READ, 32, .parts = {"hisi_sccl*_ddrc*/flux_rd/"}},
    {WRITTEN, 32, .parts = {"hisi_sccl*_ddrc*/flux_wr/"}},
    {BOTH, 32, .parts = {"hisi_sccl*_ddrc*/flux_rd/", "hisi_sccl*_ddrc*/flux_wr/"}},
    {PACKAGE_ENERGY, 0, .parts = {"power/energy-pkg/"}},
    {DRAM_ENERGY, 0, .parts = {"power/energy-ram/"}},
};

/* The kernel's units that the report knows by other names. */
static const struct unit {
    const char *kernel, *ours;
    double factor;
} units[] = {{"Joules", "J", 1}, {"MiB", "B", 1 << 20}, {"Bytes", "B", 1}};

const struct portable_event *pmtap_cpu_portable_event(const char *name)
{
    for (const struct portable_event *event = pmtap_cpu_portable_events; event->name; event++)
        if (pmtap_cpu_same_name(event->name, strlen(event->name), name, strlen(name)))
            return event;
    return NULL;
}

static void conclude(struct meter_search *search, int status, const char *detail, const char *cure)
{
    search->status = status;
    snprintf(search->detail, sizeof search->detail, "%s", detail);
    search->cure = cure;
}

/* Meters ----------------------------------------------------------------------------------- */

void pmtap_cpu_add_meter(struct meter_search *search, struct meter meter)
{
    if (search->count < search->room)
        search->meters[search->count] = meter;
    search->count++;
}

struct visit {
    struct meter_search *search;
    unsigned step;
};

static uint32_t package_of(int cpus, uint32_t cpu)
{
    char path[64];
    uint64_t package;
    snprintf(path, sizeof path, "cpu%u/topology/physical_package_id", cpu);
    return pmtap_cpu_read_number(cpus, path, &package) == 0 ? (uint32_t)package : 0;
}

/* Returns our units for each count. */
static double take_unit(struct meter_search *search, const struct sysfs_event *event)
{
    struct unit unit = {.ours = event->unit, .factor = 1};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(event->unit, units[i].kernel) == 0)
            unit = units[i];
    snprintf(search->unit, sizeof search->unit, "%s", unit.ours);
    return event->scale * unit.factor;
}

/* A PMU's cpumask has a CPU for each of its counters, as one for each package. */
static void add_meters_of_pmu(void *context, const struct sysfs_event *event)
{
    const struct visit *visit = context;
    struct meter_search *search = visit->search;
    struct meter meter = {.type = event->type,
                          .step = visit->step ? visit->step : take_unit(search, event)};
    memcpy(meter.config, event->config, sizeof meter.config);
    char path[SYSFS_NAME_BYTES + 16], mask[SYSFS_TEXT_BYTES];
    snprintf(path, sizeof path, "%s/cpumask", event->pmu);
    const int devices = pmtap_cpu_open_sysfs(search->host, PMU_DIRECTORY);
    pmtap_cpu_read_text(devices, path, mask, sizeof mask);
    small_file_close(devices);

    const int cpus = pmtap_cpu_open_sysfs(search->host, CPU_DIRECTORY);
    uint64_t first, last;
    for (const char *rest = mask; pmtap_cpu_take_range(&rest, &first, &last) && last < MOST_CPUS;) {
        for (meter.cpu = (uint32_t)first; meter.cpu <= last; meter.cpu++) {
            meter.package = package_of(cpus, meter.cpu);
            pmtap_cpu_add_meter(search, meter);
        }
    }
    small_file_close(cpus);
}

static int add_part(struct meter_search *search, const char *name, unsigned step, char *problem)
{
    return pmtap_cpu_each_sysfs_event(search->host, name, add_meters_of_pmu,
                                      &(struct visit){search, step}, problem);
}

/* Trials ----------------------------------------------------------------------------------- */

void pmtap_cpu_explain_meter(struct meter_search *search, const struct meter *meter, int error)
{
    if (*meter->zone && (error == EACCES || error == EPERM)) {
        conclude(search, PMTAP_E_DENIED, "this user may not read powercap's energy_uj",
                 "have root make /sys/class/powercap/intel-rapl:*/energy_uj readable");
    } else if (error == EACCES) {
        conclude(search, PMTAP_E_DENIED, "this user may not count for a whole node",
                 "sysctl kernel.perf_event_paranoid=0, or give the program CAP_PERFMON");
    } else if (error == EPERM || error == ENOSYS) {
        conclude(search, PMTAP_E_DENIED, "a container or sandbox forbids counting for a whole node",
                 "start the container with --cap-add PERFMON");
    } else if (error == EMFILE || error == ENFILE) {
        conclude(search, PMTAP_E_FULL, "too few file descriptors", "raise ulimit -n");
    } else {
        conclude(search, PMTAP_E_FAILED, "", NULL);
        snprintf(search->detail, sizeof search->detail, "%s: %s",
                 *meter->zone ? "powercap's energy_uj cannot be read" : "the kernel refuses it",
                 error_text(error));
    }
}

static void try_first(struct meter_search *search, const char *origin)
{
    struct meter meter = search->meters[0];
    const int error = pmtap_cpu_start_meter(search->host, &meter);
    pmtap_cpu_stop_meter(&meter);
    if (error) {
        pmtap_cpu_explain_meter(search, &meter, error);
        return;
    }
    conclude(search, PMTAP_OK, "", NULL);
    snprintf(search->detail, sizeof search->detail, "%zu counter%s of %.*s", search->count,
             search->count == 1 ? "" : "s", (int)strcspn(origin, "/"), origin);
}

/* Portable names --------------------------------------------------------------------------- */

/* The data fabric of other generations has the same name, and other events. */
static bool is_zen_2_or_3(const pmtap_host *host)
{
    static const char *const models[] = {"17mod003", "17mod004", "17mod006", "17mod007",
                                         "17mod008", "17mod009", "17mod00A", "19mod000",
                                         "19mod002", "19mod004", "19mod005"};
    static const char amd[] = "ven0002fam00";
    char alias[SYSFS_TEXT_BYTES];
    const int cpus = pmtap_cpu_open_sysfs(host, CPU_DIRECTORY);
    pmtap_cpu_read_text(cpus, "modalias", alias, sizeof alias);
    small_file_close(cpus);
    const char *vendor = strstr(alias, amd);
    for (size_t i = 0; vendor && i < sizeof models / sizeof *models; i++)
        if (strncmp(vendor + strlen(amd), models[i], strlen(models[i])) == 0)
            return true;
    return false;
}

static bool follow(struct meter_search *search, const struct recipe *recipe)
{
    char ignored[SYSFS_PROBLEM_BYTES];
    search->count = 0;
    if (recipe->is_fabric && !is_zen_2_or_3(search->host))
        return false;
    for (size_t i = 0; i < MOST_PARTS && recipe->parts[i]; i++)
        if (add_part(search, recipe->parts[i], recipe->step, ignored) != PMTAP_OK)
            return false;
    if (!search->count)
        return false;
    try_first(search, recipe->parts[0]);
    if (recipe->is_fabric && search->status == PMTAP_OK)
        conclude(search, PMTAP_ESTIMATED,
                 "the data fabric's eight channels take turns on four counters", NULL);
    return true;
}

static void explain_absence(struct meter_search *search, int event)
{
    if (event == PACKAGE_ENERGY)
        conclude(search, PMTAP_E_ABSENT, "this machine shows no RAPL meter",
                 "on bare-metal x86, modprobe rapl or intel_rapl_msr");
    else if (event == DRAM_ENERGY)
        conclude(search, PMTAP_E_ABSENT, "this machine shows no RAPL meter for its memory",
                 "on a bare-metal Intel server, modprobe rapl or intel_rapl_msr");
    else if (event != BOTH && is_zen_2_or_3(search->host))
        conclude(search, PMTAP_E_UNSUPPORTED, "Zen 2 and 3 cannot tell reads from writes",
                 "count dram-bytes");
    else
        conclude(search, PMTAP_E_ABSENT, "this machine shows no memory controller that pmtap knows",
                 "on bare metal, modprobe intel_uncore or amd_uncore (Zen 4 needs Linux 6.7)");
}

static void find_portable(struct meter_search *search, const struct portable_event *portable)
{
    const int event = (int)(portable - pmtap_cpu_portable_events);
    bool has_pmu = false;
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes && !has_pmu; i++)
        has_pmu = recipes[i].event == event && follow(search, &recipes[i]);
    if (!has_pmu)
        explain_absence(search, event);
    if (search->status < 0 && portable->zone) {
        struct meter_search zones = {search->host, search->meters, .room = search->room};
        pmtap_cpu_find_zones(&zones, portable->zone);
        if (zones.count)
            try_first(&zones, "powercap");
        if (zones.count && (zones.status == PMTAP_OK || !has_pmu))
            *search = zones;
    }
    snprintf(search->unit, sizeof search->unit, "%s", portable->unit);
}

void pmtap_cpu_find_meters(struct meter_search *search, const char *name)
{
    const struct portable_event *portable = pmtap_cpu_portable_event(name);
    if (portable) {
        find_portable(search, portable);
        return;
    }
    search->status = add_part(search, name, 0, search->detail);
    if (search->status != PMTAP_OK)
        return;
    if (strrchr(name, '/')[1])
        conclude(search, PMTAP_E_CONFIG, "an event of a whole node takes no modifier", NULL);
    else if (!search->count)
        conclude(search, PMTAP_E_ABSENT, "its PMU has no CPU online", NULL);
    else
        try_first(search, name);
}
