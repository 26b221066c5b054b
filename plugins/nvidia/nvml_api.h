/* The part of NVML's interface that pmtap uses, so that it builds without a toolkit.
 * tests/fakes/nvml/declarations.c compares all of it with NVIDIA's header. */
#ifndef PMTAP_NVIDIA_NVML_API_H
#define PMTAP_NVIDIA_NVML_API_H

#define NVML_LIBRARY "libnvidia-ml.so.1"

typedef unsigned nvml_status;
enum {
    NVML_OK = 0,
    NVML_E_NOT_SUPPORTED = 3,
    NVML_E_NO_PERMISSION = 4,
    NVML_E_DRIVER_NOT_LOADED = 9,
    NVML_E_FUNCTION_NOT_FOUND = 13,
    NVML_E_GPU_IS_LOST = 15,
    NVML_E_RESET_REQUIRED = 16,
    NVML_E_OPERATING_SYSTEM = 17,
    NVML_E_LIB_RM_VERSION_MISMATCH = 18,
    NVML_E_NO_DATA = 21,
    NVML_E_ARGUMENT_VERSION_MISMATCH = 25
};

enum { NVML_UUID_SIZE = 96, NVML_NAME_SIZE = 96, NVML_VERSION_SIZE = 80, NVML_PCI_SIZE = 32 };
enum { NVML_SM_CLOCK = 1, NVML_MEMORY_CLOCK = 2 };
enum { NVML_DIE_SENSOR = 0 };
enum { NVML_MIG_IS_ON = 1 };
enum { NVML_FIELD_INSTANT_POWER = 186, NVML_FIELD_IS_UNSIGNED = 1 };

/* Why the clocks are held down. */
enum {
    NVML_SLOWED_BY_POWER_CAP = 0x4,
    NVML_SLOWED_BY_HARDWARE = 0x8,
    NVML_SLOWED_BY_HEAT = 0x20,
    NVML_SLOWED_BY_OVERHEATING = 0x40,
    NVML_SLOWED_BY_POWER_BRAKE = 0x80
};

enum {
    NVML_GPM_SM = 2,
    NVML_GPM_OCCUPANCY = 3,
    NVML_GPM_TENSOR = 5,
    NVML_GPM_DRAM = 10,
    NVML_GPM_FP64 = 11,
    NVML_GPM_FP32 = 12,
    NVML_GPM_PCIE_SENT = 20,
    NVML_GPM_PCIE_RECEIVED = 21,
    NVML_GPM_NVLINK_RECEIVED = 60,
    NVML_GPM_NVLINK_SENT = 61
};

typedef struct nvml_device *nvml_device;
typedef struct nvml_gpm_sample *nvml_gpm_sample;

typedef struct {
    char short_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[NVML_PCI_SIZE];
} nvml_pci;

typedef struct {
    unsigned gpu, memory;
} nvml_utilization;

typedef struct {
    unsigned long long total, free, used;
} nvml_memory;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} nvml_memory_v2;

typedef struct {
    unsigned version, sensor;
    int celsius;
} nvml_temperature;

#define NVML_MEMORY_V2_VERSION ((unsigned)sizeof(nvml_memory_v2) | 2u << 24)
#define NVML_TEMPERATURE_VERSION ((unsigned)sizeof(nvml_temperature) | 1u << 24)

typedef struct {
    unsigned id, scope;
    long long time_us, latency_us;
    unsigned type;
    nvml_status status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
} nvml_field;

/* A request's array has grown with nearly every driver while its version stayed at 1, and a driver
 * may touch as many entries as it was built for. CUDA 13.2 has 333. */
enum { NVML_GPM_VERSION = 1, NVML_GPM_REQUEST_ROOM = 2048 };

typedef struct {
    unsigned version, is_supported;
} nvml_gpm_support;

typedef struct {
    unsigned id;
    nvml_status status;
    double value;
    char *labels[3];
} nvml_gpm_metric;

typedef struct {
    unsigned version, count;
    nvml_gpm_sample earlier, later;
    nvml_gpm_metric metrics[NVML_GPM_REQUEST_ROOM];
} nvml_gpm_request;

/* Each function's name after "nvml", and its parameters. All return an nvml_status. */
#define NVML_FUNCTIONS(X)                                                       \
    X(Init_v2, void)                                                            \
    X(Shutdown, void)                                                           \
    X(SystemGetDriverVersion, char *, unsigned)                                 \
    X(DeviceGetCount_v2, unsigned *)                                            \
    X(DeviceGetHandleByIndex_v2, unsigned, nvml_device *)                       \
    X(DeviceGetUUID, nvml_device, char *, unsigned)                             \
    X(DeviceGetName, nvml_device, char *, unsigned)                             \
    X(DeviceGetPciInfo_v3, nvml_device, nvml_pci *)                             \
    X(DeviceGetMigMode, nvml_device, unsigned *, unsigned *)                    \
    X(DeviceGetMaxMigDeviceCount, nvml_device, unsigned *)                      \
    X(DeviceGetMigDeviceHandleByIndex, nvml_device, unsigned, nvml_device *)    \
    X(DeviceGetGpuInstanceId, nvml_device, unsigned *)                          \
    X(DeviceGetComputeInstanceId, nvml_device, unsigned *)                      \
    X(DeviceGetTotalEnergyConsumption, nvml_device, unsigned long long *)       \
    X(DeviceGetFieldValues, nvml_device, int, nvml_field *)                     \
    X(DeviceGetPowerUsage, nvml_device, unsigned *)                             \
    X(DeviceGetUtilizationRates, nvml_device, nvml_utilization *)               \
    X(DeviceGetMemoryInfo_v2, nvml_device, nvml_memory_v2 *)                    \
    X(DeviceGetMemoryInfo, nvml_device, nvml_memory *)                          \
    X(DeviceGetTemperatureV, nvml_device, nvml_temperature *)                   \
    X(DeviceGetTemperature, nvml_device, unsigned, unsigned *)                  \
    X(DeviceGetClockInfo, nvml_device, unsigned, unsigned *)                    \
    X(DeviceGetCurrentClocksEventReasons, nvml_device, unsigned long long *)    \
    X(DeviceGetCurrentClocksThrottleReasons, nvml_device, unsigned long long *) \
    X(GpmQueryDeviceSupport, nvml_device, nvml_gpm_support *)                   \
    X(GpmSampleAlloc, nvml_gpm_sample *)                                        \
    X(GpmSampleFree, nvml_gpm_sample)                                           \
    X(GpmSampleGet, nvml_device, nvml_gpm_sample)                               \
    X(GpmMigSampleGet, nvml_device, unsigned, nvml_gpm_sample)                  \
    X(GpmMetricsGet, nvml_gpm_request *)

struct nvml_functions {
#define NVML_MEMBER(name, ...) nvml_status (*(name))(__VA_ARGS__);
    NVML_FUNCTIONS(NVML_MEMBER)
#undef NVML_MEMBER
    const char *(*ErrorString)(nvml_status);
};

#endif
