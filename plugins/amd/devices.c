#include "devices.h"

#include <stdio.h>

pmtap_id devices_adopt(const pmtap_host *host, uint32_t kfd_node, const char *model)
{
    char name[32];
    snprintf(name, sizeof name, "KFD node %u", kfd_node);
    const pmtap_attribute attributes[] = {{model ? "model" : NULL, model}, {NULL, NULL}};
    return host->define(host, "device", name, 0, attributes);
}
