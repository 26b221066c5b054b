#include "sensors.h"

#define LEVEL(name, unit, scale, help)                         \
    {                                                          \
        name, unit, scale, help, PMTAP_METRIC_GAUGE, PMTAP_I64 \
    }

/* Reading ---------------------------------------------------------------------------------- */

static nvml_status read_instant_power(nvml_device device, int64_t *levels)
{
    nvml_field field = {.id = NVML_FIELD_INSTANT_POWER};
    nvml_status error = NVML(DeviceGetFieldValues, device, 1, &field);
    levels[0] = field.value.narrow;
    if (error || field.status)
        return error ? error : field.status;
    return field.type == NVML_FIELD_IS_UNSIGNED ? NVML_OK : NVML_E_ARGUMENT_VERSION_MISMATCH;
}

/* From Ampere on, this is the mean of the last second. */
static nvml_status read_power(nvml_device device, int64_t *levels)
{
    unsigned milliwatts = 0;
    nvml_status error = NVML(DeviceGetPowerUsage, device, &milliwatts);
    levels[0] = milliwatts;
    return error;
}

static nvml_status read_utilization(nvml_device device, int64_t *levels)
{
    nvml_utilization busy = {0};
    nvml_status error = NVML(DeviceGetUtilizationRates, device, &busy);
    levels[0] = busy.gpu;
    levels[1] = busy.memory;
    return error;
}

static nvml_status read_memory(nvml_device device, int64_t *levels)
{
    nvml_memory_v2 memory = {.version = NVML_MEMORY_V2_VERSION};
    nvml_status error = NVML(DeviceGetMemoryInfo_v2, device, &memory);
    levels[0] = (int64_t)memory.used;
    return error;
}

/* This includes what the driver keeps for itself. */
static nvml_status read_old_memory(nvml_device device, int64_t *levels)
{
    nvml_memory memory = {0};
    nvml_status error = NVML(DeviceGetMemoryInfo, device, &memory);
    levels[0] = (int64_t)memory.used;
    return error;
}

static nvml_status read_temperature(nvml_device device, int64_t *levels)
{
    nvml_temperature die = {.version = NVML_TEMPERATURE_VERSION, .sensor = NVML_DIE_SENSOR};
    nvml_status error = NVML(DeviceGetTemperatureV, device, &die);
    levels[0] = die.celsius;
    return error;
}

static nvml_status read_old_temperature(nvml_device device, int64_t *levels)
{
    unsigned celsius = 0;
    nvml_status error = NVML(DeviceGetTemperature, device, NVML_DIE_SENSOR, &celsius);
    levels[0] = celsius;
    return error;
}

static nvml_status read_clock(nvml_device device, unsigned clock, int64_t *levels)
{
    unsigned megahertz = 0;
    nvml_status error = NVML(DeviceGetClockInfo, device, clock, &megahertz);
    levels[0] = megahertz;
    return error;
}

static nvml_status read_sm_clock(nvml_device device, int64_t *levels)
{
    return read_clock(device, NVML_SM_CLOCK, levels);
}

static nvml_status read_memory_clock(nvml_device device, int64_t *levels)
{
    return read_clock(device, NVML_MEMORY_CLOCK, levels);
}

static nvml_status read_throttling(nvml_device device, int64_t *levels)
{
    unsigned long long reasons = 0;
    nvml_status error = nvml.DeviceGetCurrentClocksEventReasons
                            ? nvml.DeviceGetCurrentClocksEventReasons(device, &reasons)
                            : NVML(DeviceGetCurrentClocksThrottleReasons, device, &reasons);
    levels[0] = reasons & (NVML_SLOWED_BY_POWER_CAP | NVML_SLOWED_BY_POWER_BRAKE) ? 100 : 0;
    levels[1] = reasons & (NVML_SLOWED_BY_HEAT | NVML_SLOWED_BY_OVERHEATING) ? 100 : 0;
    levels[2] = reasons & NVML_SLOWED_BY_HARDWARE ? 100 : 0;
    return error;
}

/* Under MIG a sensor belongs either to the card or to each instance. */
enum owner { CARD, INSTANCE };

static const struct sensor {
    enum owner owner;
    sensor_reader *read, *fallback;
    struct quantity levels[LEVELS_PER_SENSOR];
} all_sensors[SENSOR_COUNT] = {
    {CARD,
     read_instant_power,
     read_power,
     {LEVEL("power", "W", 1e-3, "power that the whole card draws")}},
    {INSTANCE,
     read_utilization,
     NULL,
     {LEVEL("utilization", "%", 1, "share of time in which a kernel ran"),
      LEVEL("memory-utilization", "%", 1, "share of time in which memory was read or written")}},
    {INSTANCE,
     read_memory,
     read_old_memory,
     {LEVEL("memory-used", "B", 1, "device memory that all processes hold")}},
    {CARD,
     read_temperature,
     read_old_temperature,
     {LEVEL("temperature", "C", 1, "temperature of the die")}},
    {CARD, read_sm_clock, NULL, {LEVEL("core-clock", "Hz", 1e6, "clock of the multiprocessors")}},
    {CARD, read_memory_clock, NULL, {LEVEL("memory-clock", "Hz", 1e6, "clock of the memory")}},
    {CARD,
     read_throttling,
     NULL,
     {LEVEL("throttled-power", "%", 1, "100 while a power limit holds the clocks down"),
      LEVEL("throttled-thermal", "%", 1, "100 while heat holds the clocks down"),
      LEVEL("throttled-hardware", "%", 1,
            "100 while the hardware cuts the clocks by half or more")}},
};

/* Sampling --------------------------------------------------------------------------------- */

static int level_count(const struct sensor *sensor)
{
    int count = 0;
    while (count < LEVELS_PER_SENSOR && sensor->levels[count].name)
        count++;
    return count;
}

static nvml_status choose_reader(const struct sensor *sensor, nvml_device device,
                                 sensor_reader **chosen)
{
    int64_t levels[LEVELS_PER_SENSOR];
    sensor_reader *reader = sensor->read;
    nvml_status error = reader(device, levels);
    if (error && sensor->fallback) {
        reader = sensor->fallback;
        error = reader(device, levels);
    }
    *chosen = error ? NULL : reader;
    return error;
}

void sensors_begin(struct sensors *sensors, struct sampled *device)
{
    const struct gpu *gpu = device->gpu;
    for (int i = 0; i < SENSOR_COUNT; i++) {
        const struct sensor *sensor = &all_sensors[i];
        if (sensor->owner == CARD ? gpu_is_instance(gpu) : gpu->is_split)
            continue;
        nvml_status error = choose_reader(sensor, gpu->handle, &sensors->readers[i]);
        if (sampled_is_lost(device, error))
            return;
        /* Drivers refuse this one with various errors. */
        bool is_hidden = error && gpu_is_instance(gpu) && sensor->read == read_utilization;
        for (int level = 0; level < level_count(sensor); level++) {
            const struct quantity *quantity = &sensor->levels[level];
            if (is_hidden)
                quantity_lacks(&device->source, quantity, PMTAP_E_UNSUPPORTED,
                               "NVML has none under MIG");
            else if (error)
                quantity_lacks(&device->source, quantity, nvml_to_pmtap(error),
                               nvml_error_text(error));
            else
                sensors->metrics[i][level] = quantity_describe(&device->source, quantity);
        }
    }
}

void sensors_sample(const struct sensors *sensors, struct sampled *device)
{
    pmtap_value values[SENSOR_COUNT * LEVELS_PER_SENSOR];
    uint32_t count = 0;
    for (int i = 0; i < SENSOR_COUNT && !device->is_lost; i++) {
        if (!sensors->readers[i])
            continue;
        int64_t levels[LEVELS_PER_SENSOR];
        nvml_status error = sensors->readers[i](device->gpu->handle, levels);
        if (error && !sampled_is_lost(device, error))
            quantity_warn_of_gap(&device->source, all_sensors[i].levels[0].name,
                                 nvml_error_text(error));
        for (int level = 0; !error && level < level_count(&all_sensors[i]); level++)
            values[count++] =
                (pmtap_value){sensors->metrics[i][level], PMTAP_OK, {.i = levels[level]}};
    }
    quantity_emit(&device->source, device->source.host->now_ns(), values, count);
}

nvml_status sensors_ping(const struct gpu *gpu)
{
    int64_t levels[LEVELS_PER_SENSOR];
    nvml_status error = read_sm_clock(gpu->card->handle, levels);
    return nvml_is_lost(error) ? error : NVML_OK;
}
