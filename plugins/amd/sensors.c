#include "sensors.h"

#include "error_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define LEVEL(name, unit, help)                            \
    {                                                      \
        name, unit, 1, help, PMTAP_METRIC_GAUGE, PMTAP_F64 \
    }
#define TOTAL(name, unit, scale, help)                              \
    {                                                               \
        name, unit, scale, help, PMTAP_METRIC_CUMULATIVE, PMTAP_U64 \
    }

const struct quantity sensor_quantities[SENSOR_COUNT] = {
    TOTAL("energy", "J", 0x1p-16, "energy that the whole package has drawn"),
    LEVEL("power", "W", "power that the whole package draws"),
    LEVEL("utilization", "%", "share of time in which the compute units were busy"),
    LEVEL("memory-utilization", "%", "load of the memory controllers"),
    LEVEL("memory-used", "B", "device memory that all processes hold"),
    LEVEL("temperature", "C", "temperature of the die"),
    LEVEL("memory-temperature", "C", "temperature of the memory"),
    LEVEL("core-clock", "Hz", "clock of the compute units"),
    LEVEL("memory-clock", "Hz", "clock of the memory"),
    LEVEL("throttled-power", "%", "share of time in which a power limit held the clocks down"),
    LEVEL("throttled-thermal", "%", "share of time in which heat held the clocks down"),
    LEVEL("throttled-hardware", "%", "share of time in which PROCHOT held the clocks down"),
    TOTAL("xgmi-read", "B", 1024, "data read over all xGMI links"),
    TOTAL("xgmi-written", "B", 1024, "data written over all xGMI links"),
};

/* The causes in FIELD_THROTTLERS, which are the same on every chip. */
#define POWER_AND_CURRENT_BITS UINT64_C(0x000000ffffff)
#define HEAT_BITS UINT64_C(0x3fff00000000)
#define PROCHOT_BITS UINT64_C(0xc00000000000)

/* Readings --------------------------------------------------------------------------------- */

static struct reading lack(enum outcome outcome)
{
    return (struct reading){.outcome = outcome};
}

static struct reading level(double value)
{
    return (struct reading){.word.f = value};
}

static struct reading failure(int error)
{
    if (error == ENOENT || error == EOPNOTSUPP || error == EINVAL)
        return lack(NOT_OFFERED);
    return error == EBADMSG ? lack(MALFORMED) : (struct reading){REFUSED, error, {0}};
}

/* Of two that both failed, the one that says more. */
static struct reading either(struct reading first, struct reading second)
{
    return second.outcome == MEASURED || first.outcome == NOT_OFFERED ? second : first;
}

/* A GPU that answers is neither without power nor freezing. */
static struct reading unless_zero(struct reading reading)
{
    return reading.outcome == MEASURED && !reading.word.u ? lack(READS_ZERO) : reading;
}

int reading_status(struct reading reading)
{
    if (reading.outcome == REFUSED)
        return reading.error == EACCES                            ? PMTAP_E_DENIED
               : reading.error == EPERM || reading.error == EBUSY ? PMTAP_E_BUSY
                                                                  : PMTAP_E_FAILED;
    return reading.outcome == MALFORMED ? PMTAP_E_FAILED
           : reading_may_pass(reading)  ? PMTAP_E_ABSENT
                                        : PMTAP_E_UNSUPPORTED;
}

const char *reading_reason(struct reading reading)
{
    static const char *const reasons[REFUSED] = {
        [NOT_OFFERED] = "the driver does not give it for this device",
        [READS_ZERO] = "the driver gives 0, as it does for the second die of a package",
        [SECOND_DIE] = "the package's first die has the meter for both",
        [UNKNOWN_UNIT] = "the unit of this device's counter is not known",
        [UNKNOWN_REVISION] = "gpu_metrics has a revision other than 1.3 to 1.9",
        [MALFORMED] = "the driver's file is malformed",
        [ASLEEP] = "the device was asleep, and was not woken",
        [TOO_SOON] = "the run ended before the device's counter took a step"};
    if (reading.outcome != REFUSED)
        return reasons[reading.outcome];
    return reading_status(reading) == PMTAP_E_BUSY
               ? "the driver refuses, as it does while the device is suspended or being reset"
               : error_text(reading.error);
}

/* The table -------------------------------------------------------------------------------- */

void snapshot_take(struct snapshot *snapshot, const struct gpu *card)
{
    snapshot->is_asleep = gpu_is_asleep(card);
    snapshot->error =
        snapshot->is_asleep ? EAGAIN : gpu_metrics_read(&snapshot->table, &card->directory);
}

static struct reading no_field(const struct snapshot *snapshot)
{
    if (snapshot->error == ENOTSUP && snapshot->table.format)
        return lack(UNKNOWN_REVISION);
    return snapshot->error ? failure(snapshot->error) : lack(NOT_OFFERED);
}

static struct reading mean_of(const struct snapshot *snapshot, struct field_sum sum, double scale)
{
    return sum.count ? level((double)sum.value * scale / sum.count) : no_field(snapshot);
}

static struct reading field_level(const struct snapshot *snapshot, enum field_name name,
                                  double scale)
{
    return mean_of(snapshot, gpu_metrics_sum(&snapshot->table, name), scale);
}

/* Before 1.4 the kernel states no unit. MI200 has the later one; a Radeon's figure does not fit it.
 */
static struct reading read_energy(const struct gpu *gpu, const struct snapshot *snapshot)
{
    const struct field_sum sum = gpu_metrics_sum(&snapshot->table, FIELD_ENERGY);
    if (!sum.count)
        return no_field(snapshot);
    if (snapshot->table.revision < 4 && gpu->node.gfx_target_version != GFX90A)
        return lack(UNKNOWN_UNIT);
    return unless_zero((struct reading){.word.u = sum.value});
}

/* A sum over other links than the first time would jump. */
static struct reading read_xgmi(const struct snapshot *snapshot, enum field_name name,
                                unsigned *links)
{
    const struct field_sum sum = gpu_metrics_sum(&snapshot->table, name);
    *links = *links ? *links : sum.count;
    return sum.count && sum.count == *links ? (struct reading){.word.u = sum.value}
                                            : no_field(snapshot);
}

static uint64_t cycles_since_mark(const struct sensors *sensors, const struct gpu_metrics *table,
                                  enum field_name name)
{
    const uint64_t mask = field_all_ones(table->fields[name]);
    return (gpu_metrics_sum(table, name).value - sensors->cycles[name]) & mask;
}

/* Several causes overlap in ways that the counters do not tell, so this is the longest of them. */
static struct reading read_throttling(const struct sensors *sensors,
                                      const struct snapshot *snapshot, uint64_t bits,
                                      enum field_name first, enum field_name last)
{
    const struct gpu_metrics *table = &snapshot->table;
    const struct field_sum causes = gpu_metrics_sum(table, FIELD_THROTTLERS);
    if (causes.count)
        return level(causes.value & bits ? 100 : 0);

    bool is_counted = false;
    uint64_t longest = 0;
    for (enum field_name name = first; name <= last; name++) {
        if (!gpu_metrics_sum(table, name).count)
            continue;
        const uint64_t throttled = cycles_since_mark(sensors, table, name);
        longest = throttled > longest ? throttled : longest;
        is_counted = true;
    }
    if (!is_counted || !gpu_metrics_sum(table, FIELD_CYCLES).count)
        return no_field(snapshot);
    /* A fall by more than half the range is a reset, and not a wrap. */
    const uint64_t all = cycles_since_mark(sensors, table, FIELD_CYCLES);
    if (!sensors->has_cycles || !all || longest > all || all > INT32_MAX)
        return lack(TOO_SOON);
    return level(100.0 * (double)longest / (double)all);
}

void sensors_mark(struct sensors *sensors, const struct snapshot *snapshot)
{
    if (snapshot->error)
        return;
    sensors->has_cycles = gpu_metrics_sum(&snapshot->table, FIELD_CYCLES).count;
    for (enum field_name name = FIELD_CYCLES; name <= FIELD_MEMORY_HEAT_CYCLES; name++)
        sensors->cycles[name] = gpu_metrics_sum(&snapshot->table, name).value;
}

/* The text files --------------------------------------------------------------------------- */

/* Which number a thermometer has depends on the chip. */
void sensors_find(struct sensors *sensors, const struct gpu *card)
{
    enum { MOST_THERMOMETERS = 3 };
    *sensors = (struct sensors){0};
    if (!sysfs_find_numbered(&card->directory, "hwmon", &sensors->hwmon))
        sensors->hwmon.root = NULL;
    for (unsigned i = 1; sensors->hwmon.root && i <= MOST_THERMOMETERS; i++) {
        char name[32], label[16];
        snprintf(name, sizeof name, "temp%u_label", i);
        sysfs_read_text(&sensors->hwmon, name, label, sizeof label);
        const bool is_edge = strcmp(label, "edge") == 0;
        if (strcmp(label, "junction") == 0 || (is_edge && !sensors->die_thermometer))
            sensors->die_thermometer = i;
        else if (strcmp(label, "mem") == 0)
            sensors->memory_thermometer = i;
    }
}

/* `reading` if it has a value, and else the file's number divided by `steps`. */
static struct reading or_file(struct reading reading, const struct directory *directory,
                              const char *name, double steps)
{
    if (reading.outcome == MEASURED || !directory->root)
        return reading;
    int64_t number = 0;
    const int error = sysfs_read_number(directory, name, &number);
    return either(reading, error ? failure(error) : level((double)number / steps));
}

static struct reading read_power(const struct sensors *sensors, const struct snapshot *snapshot)
{
    struct reading watts = unless_zero(field_level(snapshot, FIELD_WATTS, 1));
    watts = unless_zero(or_file(watts, &sensors->hwmon, "power1_input", 1e6));
    return unless_zero(or_file(watts, &sensors->hwmon, "power1_average", 1e6));
}

static struct reading read_temperature(const struct sensors *sensors,
                                       const struct snapshot *snapshot, enum field_name name,
                                       unsigned thermometer)
{
    struct reading celsius = unless_zero(field_level(snapshot, name, 1));
    char file[32];
    snprintf(file, sizeof file, "temp%u_input", thermometer);
    if (thermometer)
        celsius = unless_zero(or_file(celsius, &sensors->hwmon, file, 1e3));
    return celsius.outcome == READS_ZERO ? lack(NOT_OFFERED) : celsius;
}

/* All sensors ------------------------------------------------------------------------------ */

static struct reading read_card(struct sensors *sensors, const struct gpu *card,
                                const struct snapshot *now, enum sensor sensor)
{
    const struct directory *device = &card->directory, *hwmon = &sensors->hwmon;
    switch (sensor) {
    case ENERGY:
        return card->meter == card ? read_energy(card, now) : lack(SECOND_DIE);
    case POWER:
        return card->meter == card ? read_power(sensors, now) : lack(SECOND_DIE);
    case UTILIZATION:
        return or_file(field_level(now, FIELD_SHADER_PERCENT, 1), device, "gpu_busy_percent", 1);
    case MEMORY_UTILIZATION:
        return or_file(field_level(now, FIELD_MEMORY_PERCENT, 1), device, "mem_busy_percent", 1);
    case MEMORY_USED:
        return or_file(lack(NOT_OFFERED), device, "mem_info_vram_used", 1);
    case TEMPERATURE:
        return read_temperature(sensors, now, FIELD_HOTSPOT_CELSIUS, sensors->die_thermometer);
    case MEMORY_TEMPERATURE:
        return read_temperature(sensors, now, FIELD_MEMORY_CELSIUS, sensors->memory_thermometer);
    case SHADER_CLOCK:
        return or_file(field_level(now, FIELD_SHADER_MHZ, 1e6), hwmon, "freq1_input", 1);
    case MEMORY_CLOCK:
        return or_file(field_level(now, FIELD_MEMORY_MHZ, 1e6), hwmon, "freq2_input", 1);
    case THROTTLED_POWER:
        return read_throttling(sensors, now, POWER_AND_CURRENT_BITS, FIELD_POWER_CYCLES,
                               FIELD_POWER_CYCLES);
    case THROTTLED_THERMAL:
        return read_throttling(sensors, now, HEAT_BITS, FIELD_SOCKET_HEAT_CYCLES,
                               FIELD_MEMORY_HEAT_CYCLES);
    case THROTTLED_HARDWARE:
        return read_throttling(sensors, now, PROCHOT_BITS, FIELD_PROCHOT_CYCLES,
                               FIELD_PROCHOT_CYCLES);
    case XGMI_READ:
        return read_xgmi(now, FIELD_XGMI_READ_KB, &sensors->xgmi_links[0]);
    default:
        return read_xgmi(now, FIELD_XGMI_WRITTEN_KB, &sensors->xgmi_links[1]);
    }
}

struct reading sensors_read(struct sensors *sensors, const struct gpu *gpu,
                            const struct snapshot *snapshot, enum sensor sensor)
{
    if (gpu_is_partition(gpu) && sensor != UTILIZATION)
        return lack(NOT_ITS_OWN);
    if (snapshot->is_asleep)
        return lack(ASLEEP);
    if (!gpu_is_partition(gpu))
        return read_card(sensors, gpu, snapshot, sensor);
    const struct field_sum load =
        gpu_metrics_partition_load(&snapshot->table, gpu->partition, (unsigned)gpu->node.num_xcc);
    return mean_of(snapshot, load, 1);
}
