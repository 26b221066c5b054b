#include "devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* Sampling takes no lock, so a sensor that hangs cannot hold up the application. */
static struct {
    bool has_roots, has_inventory;
    struct inventory inventory;
    atomic_bool is_adopted[GPU_LIMIT];
} devices;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct problem devices_open(const pmtap_host *host)
{
    pthread_mutex_lock(&lock);
    const struct problem problem = roots_find(&devices.inventory.roots, host);
    devices.has_roots = true;
    devices.has_inventory = false;
    for (unsigned i = 0; i < devices.inventory.count; i++)
        atomic_store(&devices.is_adopted[i], false);
    pthread_mutex_unlock(&lock);
    return problem;
}

const struct inventory *devices_inventory(const pmtap_host *host)
{
    pthread_mutex_lock(&lock);
    if (!devices.has_roots)
        roots_find(&devices.inventory.roots, host);
    if (!devices.has_inventory)
        inventory_take(&devices.inventory);
    devices.has_roots = devices.has_inventory = true;
    pthread_mutex_unlock(&lock);
    return &devices.inventory;
}

/* The host gives equal descriptions the same id. */
pmtap_id devices_define(const pmtap_host *host, const struct gpu *gpu)
{
    pmtap_attribute attributes[5] = {{"uuid", gpu->uuid}, {"pci", gpu->pci}},
                    *next = attributes + 2;
    if (gpu->model[0])
        *next++ = (pmtap_attribute){"model", gpu->model};
    if (gpu->meter != gpu)
        *next = (pmtap_attribute){"parent_uuid", gpu->meter->uuid};
    return host->define(host, "device", gpu->name, 0, attributes);
}

static atomic_bool *adoption_of(const struct gpu *gpu)
{
    return &devices.is_adopted[gpu - devices.inventory.gpus];
}

bool devices_is_adopted(const struct gpu *gpu)
{
    return atomic_load(adoption_of(gpu));
}

pmtap_id devices_adopt(const pmtap_host *host, uint32_t kfd_node, const char *model)
{
    const struct inventory *inventory = devices_inventory(host);
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (gpu->is_split || gpu->node.number != kfd_node)
            continue;
        atomic_store(adoption_of(gpu->meter), true);
        atomic_store(adoption_of(gpu), true);
        devices_define(host, gpu->meter);
        return devices_define(host, gpu);
    }

    char name[32];
    snprintf(name, sizeof name, "KFD node %u", kfd_node);
    const pmtap_attribute attributes[] = {{model ? "model" : NULL, model}, {NULL, NULL}};
    return host->define(host, "device", name, 0, attributes);
}
