/* The devices of this process, each described once, whether NVML or CUDA finds it first. */
#ifndef PMTAP_NVIDIA_DEVICES_H
#define PMTAP_NVIDIA_DEVICES_H

#include "inventory.h"

#include <pmtap_plugin.h>

enum { DEVICE_LIMIT = 64, DEVICE_UUID_BYTES = 16 };

/* The id of a device that CUDA uses, which telemetry then samples too. Any thread may call, after
 * open; it may block and allocate. `model` and `ordinal` describe it if NVML cannot. */
pmtap_id devices_adopt(const pmtap_host *host, const unsigned char uuid[DEVICE_UUID_BYTES],
                       const char *model, int ordinal);

/* The rest is for telemetry. Between open and close, NVML describes the devices. */
void devices_open(void);
void devices_close(void);

/* The first call starts NVML, and others wait for it. The result never changes afterwards. */
const struct inventory *devices_inventory(void);

pmtap_id devices_define(const pmtap_host *host, const struct gpu *gpu);

/* Whether CUDA uses this GPU of the inventory, or one of its instances. It never blocks. */
bool devices_is_adopted(const struct gpu *gpu);

#endif
