/* The sensors' functions that an old driver lacks. */
#include "machine.h"

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    OBEY_SCRIPT(device);
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    nvmlMemory_t old = {0};
    nvmlReturn_t result = nvmlDeviceGetMemoryInfo(device, &old);
    *memory = (nvmlMemory_v2_t){nvmlMemory_v2, old.total, 1 << 30, old.free, old.used - (1 << 30)};
    return result;
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *temperature)
{
    OBEY_SCRIPT_AS_CARD(device);
    if (temperature->version != nvmlTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    temperature->temperature = 61;
    return temperature->sensorType == NVML_TEMPERATURE_GPU ? NVML_SUCCESS
                                                           : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *clocksEventReasons)
{
    OBEY_SCRIPT(device);
    return nvmlDeviceGetCurrentClocksThrottleReasons(device, clocksEventReasons);
}
