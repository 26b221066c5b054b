#include "node_meter.h"

#include "sysfs_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 512, MOST_WATTS = 2000 };

int pmtap_cpu_move_aside(int descriptor)
{
    const int high = fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        return descriptor;
    small_file_close(descriptor);
    return high;
}

static uint64_t id_of(int descriptor)
{
    uint64_t id = 0;
    return syscall(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static bool is_open(const struct meter *meter)
{
    return meter->id && id_of(meter->descriptor) == meter->id;
}

/* Uncore PMUs refuse an event that excludes any mode. */
static int open_event(struct meter *meter)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = meter->type,
        .config = meter->config[0],
        .config1 = meter->config[1],
        .config2 = meter->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    const long low = syscall(SYS_perf_event_open, &attr, -1, meter->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (low < 0)
        return errno;
    meter->descriptor = pmtap_cpu_move_aside((int)low);
    meter->id = id_of(meter->descriptor);
    if (!meter->id)
        small_file_close(meter->descriptor);
    return meter->id ? 0 : ENOSYS;
}

static int read_event(const struct meter *meter, struct meter_reading *reading)
{
    if (!is_open(meter))
        return EBADF;
    const long got = syscall(SYS_read, meter->descriptor, reading, sizeof *reading);
    pmtap_cpu_count_file_bytes(got);
    return got == sizeof *reading ? 0 : got < 0 ? errno : EIO;
}

static int read_zone(const pmtap_host *host, const struct meter *meter, uint64_t *microjoules)
{
    const int zones = pmtap_cpu_open_sysfs(host, POWERCAP_DIRECTORY);
    const int zone = pmtap_cpu_open_below(zones, meter->zone);
    const int error = pmtap_cpu_read_number(zone, "energy_uj", microjoules);
    small_file_close(zone);
    small_file_close(zones);
    return !error && *microjoules > meter->range ? ERANGE : error;
}

int pmtap_cpu_start_meter(const pmtap_host *host, struct meter *meter)
{
    if (*meter->zone)
        return read_zone(host, meter, &meter->last.count);
    const int error = open_event(meter);
    return error ? error : read_event(meter, &meter->last);
}

static int advance_zone(const pmtap_host *host, struct meter *meter)
{
    uint64_t count = 0;
    const int error = read_zone(host, meter, &count);
    if (error)
        return error;
    const uint64_t wrap = count < meter->last.count ? meter->range : 0;
    meter->total += (double)(count + wrap - meter->last.count) * meter->step;
    meter->last.count = count;
    return 0;
}

/* An event that had no counter since the last read is made up for when it next has one. */
static int advance_event(struct meter *meter)
{
    struct meter_reading now;
    const int error = read_event(meter, &now);
    if (error)
        return error;
    const uint64_t enabled = now.enabled - meter->last.enabled;
    const uint64_t running = now.running - meter->last.running;
    if (enabled && !running)
        return EAGAIN;
    const double stretch = running < enabled ? (double)enabled / (double)running : 1;
    meter->total += (double)(now.count - meter->last.count) * stretch * meter->step;
    meter->was_scaled |= running < enabled;
    meter->last = now;
    return 0;
}

int pmtap_cpu_advance_meter(const pmtap_host *host, struct meter *meter)
{
    return *meter->zone ? advance_zone(host, meter) : advance_event(meter);
}

void pmtap_cpu_stop_meter(struct meter *meter)
{
    if (is_open(meter))
        small_file_close(meter->descriptor);
    meter->id = 0;
}

/* The kernel widens perf's counters itself. A microjoule lasts 1000 ns at one watt. */
uint64_t pmtap_cpu_meter_patience_ns(const struct meter *meter)
{
    return *meter->zone ? meter->range / (MOST_WATTS / 1000) : UINT64_MAX;
}
