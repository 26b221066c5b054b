/* The sensors that an old driver has too. */
#include "machine.h"

/* Without a step, no two readings are equal. */
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy)
{
    static _Atomic unsigned readings;
    OBEY_SCRIPT_AS_CARD(device);
    const struct card *card = device->card;
    uint64_t now_us = clock_ns() / 1000, step_us = 1000 * (uint64_t)trait(&card->traits, "step", 0);
    if (step_us)
        now_us -= now_us % step_us;
    *energy = (1ULL << 40) + now_us * instant_power(card) / 1000 + (step_us ? 0 : readings++);
    return card->model == K80 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power)
{
    OBEY_SCRIPT_AS_CARD(device);
    *power = 1000 * (instant_power(device->card) - 50);
    return NVML_SUCCESS;
}

/* The call succeeds although a field fails. */
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount,
                                      nvmlFieldValue_t *values)
{
    OBEY_SCRIPT_AS_CARD(device);
    const struct card *card = device->card;
    for (nvmlFieldValue_t *field = values; field < values + valuesCount; field++) {
        bool is_known = field->fieldId == NVML_FI_DEV_POWER_INSTANT && card->model != K80 &&
                        field->scopeId == NVML_POWER_SCOPE_GPU;
        field->nvmlReturn = is_known ? trait(&card->traits, "field", 0) : NVML_ERROR_NOT_SUPPORTED;
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
        field->value.ullVal = ~0ULL;
        field->value.uiVal = field->nvmlReturn ? 0 : 1000 * instant_power(card);
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    OBEY_SCRIPT_AS_CARD(device);
    *utilization = (nvmlUtilization_t){.gpu = 87, .memory = 41};
    return is_split(device->card) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

/* Here `used` includes a reserved GiB. Under MIG only an instance may be asked. */
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    OBEY_SCRIPT(device);
    unsigned long long used = (device->place < 0 ? 6ULL : 2ULL + device->place) << 30;
    *memory = (nvmlMemory_t){.total = 80ULL << 30, .free = (80ULL << 30) - used, .used = used};
    return is_split(device->card) && device->place < 0 ? NVML_ERROR_NO_PERMISSION : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned *temp)
{
    OBEY_SCRIPT_AS_CARD(device);
    *temp = 60;
    return sensorType == NVML_TEMPERATURE_GPU ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock)
{
    OBEY_SCRIPT_AS_CARD(device);
    *clock = type == NVML_CLOCK_SM ? 1980 : type == NVML_CLOCK_MEM ? 2619 : 1;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons)
{
    OBEY_SCRIPT_AS_CARD(device);
    *clocksThrottleReasons = (unsigned long long)trait(&device->card->traits, "reasons", 0);
    return NVML_SUCCESS;
}
