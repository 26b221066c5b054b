/* RAPL's zones in powercap. intel-rapl:N is a package, a die of one, or the platform ("psys"),
 * which includes them; intel-rapl:N:M is below it; intel-rapl-mmio:N repeats it. AMD uses the same
 * names. */
#include "node_events.h"
#include "sysfs_files.h"

#include <stdio.h>
#include <string.h>

#define ZONE_PREFIX "intel-rapl:"
#define PACKAGE_PREFIX "package-"

enum { ZONE_NAME_BYTES = 64 };

static void read_name(int zones, const char *zone, int length, char name[ZONE_NAME_BYTES])
{
    char path[2 * ZONE_NAME_BYTES];
    snprintf(path, sizeof path, "%.*s/name", length, zone);
    pmtap_cpu_read_text(zones, path, name, ZONE_NAME_BYTES);
}

static void add_zone(struct meter_search *search, int zones, const char *zone, const char *kind)
{
    struct meter meter = {.step = 1e-6};
    const size_t length = strlen(zone);
    if (strncmp(zone, ZONE_PREFIX, strlen(ZONE_PREFIX)) != 0 || length >= sizeof meter.zone)
        return;
    char name[ZONE_NAME_BYTES], top[ZONE_NAME_BYTES];
    read_name(zones, zone, (int)length, name);
    read_name(zones, zone, (int)(strchrnul(zone + strlen(ZONE_PREFIX), ':') - zone), top);
    const char *number = top + strlen(PACKAGE_PREFIX);
    uint64_t package;
    if (strncmp(name, kind, strlen(kind)) != 0 ||
        strncmp(top, PACKAGE_PREFIX, strlen(PACKAGE_PREFIX)) != 0 ||
        !pmtap_cpu_take_number(&number, &package))
        return;
    meter.package = (uint32_t)package;
    memcpy(meter.zone, zone, length);
    const int directory = pmtap_cpu_open_below(zones, zone);
    if (pmtap_cpu_read_number(directory, "max_energy_range_uj", &meter.range) == 0)
        pmtap_cpu_add_meter(search, meter);
    small_file_close(directory);
}

void pmtap_cpu_find_zones(struct meter_search *search, const char *kind)
{
    struct listing zones = {.directory = pmtap_cpu_open_sysfs(search->host, POWERCAP_DIRECTORY)};
    for (const char *zone; (zone = listing_next(&zones));)
        add_zone(search, zones.directory, zone, kind);
    small_file_close(zones.directory);
}
