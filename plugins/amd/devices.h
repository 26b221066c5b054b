/* The devices of this process, each described once, whether telemetry or tracing finds it first. */
#ifndef PMTAP_AMD_DEVICES_H
#define PMTAP_AMD_DEVICES_H

#include <pmtap_plugin.h>

/* The id of the device behind an agent, by its node_id in KFD's topology. Telemetry then samples it
 * too. Any thread may call, from open on, with or without telemetry; it may block. `model`, which
 * may be null, describes a node that sysfs does not show. */
pmtap_id devices_adopt(const pmtap_host *host, uint32_t kfd_node, const char *model);

#endif
