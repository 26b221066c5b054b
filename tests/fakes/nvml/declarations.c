/* Compiles only if every declaration of nvml_api.h agrees with NVIDIA's header. */
#include "nvml_api.h"

#include <nvml.h>
#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours)
#define SAME_TYPE(ours, theirs) _Static_assert(__builtin_types_compatible_p(ours, theirs), #ours)
#define SAME_SIZE(ours, theirs)         \
    SAME(sizeof(ours), sizeof(theirs)); \
    SAME(_Alignof(ours), _Alignof(theirs))
#define MEMBER(type, name) (((type *)0)->name) /* NOLINT(bugprone-macro-parentheses) */
#define SAME_PLACE(ours, our_name, theirs, their_name)            \
    SAME(offsetof(ours, our_name), offsetof(theirs, their_name)); \
    SAME(sizeof MEMBER(ours, our_name), sizeof MEMBER(theirs, their_name))
#define SAME_FIELD(ours, our_name, theirs, their_name)            \
    SAME(offsetof(ours, our_name), offsetof(theirs, their_name)); \
    SAME_TYPE(__typeof__(MEMBER(ours, our_name)), __typeof__(MEMBER(theirs, their_name)))

SAME_TYPE(nvml_status, nvmlReturn_t);
SAME(NVML_OK, NVML_SUCCESS);
SAME(NVML_E_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME(NVML_E_NO_PERMISSION, NVML_ERROR_NO_PERMISSION);
SAME(NVML_E_DRIVER_NOT_LOADED, NVML_ERROR_DRIVER_NOT_LOADED);
SAME(NVML_E_FUNCTION_NOT_FOUND, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(NVML_E_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NVML_E_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED);
SAME(NVML_E_OPERATING_SYSTEM, NVML_ERROR_OPERATING_SYSTEM);
SAME(NVML_E_LIB_RM_VERSION_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME(NVML_E_NO_DATA, NVML_ERROR_NO_DATA);
SAME(NVML_E_ARGUMENT_VERSION_MISMATCH, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);

SAME(NVML_UUID_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(NVML_NAME_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(NVML_VERSION_SIZE, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);
SAME(NVML_PCI_SIZE, NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE);
SAME(NVML_SM_CLOCK, NVML_CLOCK_SM);
SAME(NVML_MEMORY_CLOCK, NVML_CLOCK_MEM);
SAME(NVML_DIE_SENSOR, NVML_TEMPERATURE_GPU);
SAME(NVML_MIG_IS_ON, NVML_DEVICE_MIG_ENABLE);
SAME(NVML_FIELD_INSTANT_POWER, NVML_FI_DEV_POWER_INSTANT);
SAME(NVML_FIELD_IS_UNSIGNED, NVML_VALUE_TYPE_UNSIGNED_INT);

SAME(NVML_SLOWED_BY_POWER_CAP, nvmlClocksEventReasonSwPowerCap);
SAME(NVML_SLOWED_BY_HARDWARE, nvmlClocksThrottleReasonHwSlowdown);
SAME(NVML_SLOWED_BY_HEAT, nvmlClocksEventReasonSwThermalSlowdown);
SAME(NVML_SLOWED_BY_OVERHEATING, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(NVML_SLOWED_BY_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);

SAME(NVML_GPM_SM, NVML_GPM_METRIC_SM_UTIL);
SAME(NVML_GPM_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY);
SAME(NVML_GPM_TENSOR, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME(NVML_GPM_DRAM, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME(NVML_GPM_FP64, NVML_GPM_METRIC_FP64_UTIL);
SAME(NVML_GPM_FP32, NVML_GPM_METRIC_FP32_UTIL);
SAME(NVML_GPM_PCIE_SENT, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME(NVML_GPM_PCIE_RECEIVED, NVML_GPM_METRIC_PCIE_RX_PER_SEC);
SAME(NVML_GPM_NVLINK_RECEIVED, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
SAME(NVML_GPM_NVLINK_SENT, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);

/* NOLINTBEGIN(bugprone-sizeof-expression): handles are pointers */
SAME_SIZE(nvml_device, nvmlDevice_t);
SAME_SIZE(nvml_gpm_sample, nvmlGpmSample_t);
SAME_PLACE(nvml_gpm_request, earlier, nvmlGpmMetricsGet_t, sample1);
SAME_PLACE(nvml_gpm_request, later, nvmlGpmMetricsGet_t, sample2);
/* NOLINTEND(bugprone-sizeof-expression) */

SAME_SIZE(nvml_pci, nvmlPciInfo_t);
SAME_FIELD(nvml_pci, short_address, nvmlPciInfo_t, busIdLegacy);
SAME_FIELD(nvml_pci, domain, nvmlPciInfo_t, domain);
SAME_FIELD(nvml_pci, bus, nvmlPciInfo_t, bus);
SAME_FIELD(nvml_pci, device, nvmlPciInfo_t, device);
SAME_FIELD(nvml_pci, device_id, nvmlPciInfo_t, pciDeviceId);
SAME_FIELD(nvml_pci, subsystem_id, nvmlPciInfo_t, pciSubSystemId);
SAME_FIELD(nvml_pci, address, nvmlPciInfo_t, busId);

SAME_SIZE(nvml_utilization, nvmlUtilization_t);
SAME_FIELD(nvml_utilization, gpu, nvmlUtilization_t, gpu);
SAME_FIELD(nvml_utilization, memory, nvmlUtilization_t, memory);

SAME_SIZE(nvml_memory, nvmlMemory_t);
SAME_FIELD(nvml_memory, total, nvmlMemory_t, total);
SAME_FIELD(nvml_memory, free, nvmlMemory_t, free);
SAME_FIELD(nvml_memory, used, nvmlMemory_t, used);

SAME_SIZE(nvml_memory_v2, nvmlMemory_v2_t);
SAME(NVML_MEMORY_V2_VERSION, nvmlMemory_v2);
SAME_FIELD(nvml_memory_v2, version, nvmlMemory_v2_t, version);
SAME_FIELD(nvml_memory_v2, total, nvmlMemory_v2_t, total);
SAME_FIELD(nvml_memory_v2, reserved, nvmlMemory_v2_t, reserved);
SAME_FIELD(nvml_memory_v2, free, nvmlMemory_v2_t, free);
SAME_FIELD(nvml_memory_v2, used, nvmlMemory_v2_t, used);

SAME_SIZE(nvml_temperature, nvmlTemperature_t);
SAME(NVML_TEMPERATURE_VERSION, nvmlTemperature_v1);
SAME_FIELD(nvml_temperature, version, nvmlTemperature_t, version);
SAME_FIELD(nvml_temperature, sensor, nvmlTemperature_t, sensorType);
SAME_FIELD(nvml_temperature, celsius, nvmlTemperature_t, temperature);

SAME_SIZE(nvml_field, nvmlFieldValue_t);
SAME_FIELD(nvml_field, id, nvmlFieldValue_t, fieldId);
SAME_FIELD(nvml_field, scope, nvmlFieldValue_t, scopeId);
SAME_FIELD(nvml_field, time_us, nvmlFieldValue_t, timestamp);
SAME_FIELD(nvml_field, latency_us, nvmlFieldValue_t, latencyUsec);
SAME_FIELD(nvml_field, type, nvmlFieldValue_t, valueType);
SAME_FIELD(nvml_field, status, nvmlFieldValue_t, nvmlReturn);
SAME_FIELD(nvml_field, value.narrow, nvmlFieldValue_t, value.uiVal);
SAME_FIELD(nvml_field, value.wide, nvmlFieldValue_t, value.ullVal);

SAME_SIZE(nvml_gpm_support, nvmlGpmSupport_t);
SAME(NVML_GPM_VERSION, NVML_GPM_SUPPORT_VERSION);
SAME_FIELD(nvml_gpm_support, version, nvmlGpmSupport_t, version);
SAME_FIELD(nvml_gpm_support, is_supported, nvmlGpmSupport_t, isSupportedDevice);

SAME_SIZE(nvml_gpm_metric, nvmlGpmMetric_t);
SAME_FIELD(nvml_gpm_metric, id, nvmlGpmMetric_t, metricId);
SAME_FIELD(nvml_gpm_metric, status, nvmlGpmMetric_t, nvmlReturn);
SAME_FIELD(nvml_gpm_metric, value, nvmlGpmMetric_t, value);
SAME_PLACE(nvml_gpm_metric, labels, nvmlGpmMetric_t, metricInfo);

_Static_assert(sizeof(nvml_gpm_request) >= 2 * sizeof(nvmlGpmMetricsGet_t), "room to grow");
SAME(NVML_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
SAME_FIELD(nvml_gpm_request, version, nvmlGpmMetricsGet_t, version);
SAME_FIELD(nvml_gpm_request, count, nvmlGpmMetricsGet_t, numMetrics);
SAME(offsetof(nvml_gpm_request, metrics), offsetof(nvmlGpmMetricsGet_t, metrics));

/* The layouts agree, so each of our types may stand for NVIDIA's in the prototypes. */
#define nvml_device nvmlDevice_t
#define nvml_gpm_sample nvmlGpmSample_t
#define nvml_pci nvmlPciInfo_t
#define nvml_utilization nvmlUtilization_t
#define nvml_memory nvmlMemory_t
#define nvml_memory_v2 nvmlMemory_v2_t
#define nvml_temperature nvmlTemperature_t
#define nvml_field nvmlFieldValue_t
#define nvml_gpm_support nvmlGpmSupport_t
#define nvml_gpm_request nvmlGpmMetricsGet_t

#define SAME_PROTOTYPE(name, ...)                                                                  \
    _Static_assert(__builtin_types_compatible_p(nvml_status(__VA_ARGS__), __typeof__(nvml##name)), \
                   #name);
NVML_FUNCTIONS(SAME_PROTOTYPE)
SAME_TYPE(__typeof__(MEMBER(struct nvml_functions, ErrorString)), __typeof__(&nvmlErrorString));
