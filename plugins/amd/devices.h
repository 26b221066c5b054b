/* The devices of this process, each described once, whether telemetry or tracing finds it first. */
#ifndef PMTAP_AMD_DEVICES_H
#define PMTAP_AMD_DEVICES_H

#include "inventory.h"

#include <pmtap_plugin.h>

/* The id of the device behind an agent, by its node_id in KFD's topology. Telemetry then samples it
 * too. Any thread may call, from open on, with or without telemetry; it may block. `model`, which
 * may be null, describes a node that sysfs does not show. */
pmtap_id devices_adopt(const pmtap_host *host, uint32_t kfd_node, const char *model);

/* The rest is for telemetry. This forgets an earlier recording, and looks for the driver. */
struct problem devices_open(const pmtap_host *host);

/* The first call reads the topology, and others wait for it. The result never changes afterwards.
 */
const struct inventory *devices_inventory(const pmtap_host *host);

pmtap_id devices_define(const pmtap_host *host, const struct gpu *gpu);

/* Whether the program uses this GPU of the inventory, or one that it meters. It never blocks. */
bool devices_is_adopted(const struct gpu *gpu);

#endif
