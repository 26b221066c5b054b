#include "devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Sampling takes no lock, and adopting calls NVML only to take the inventory. So a sensor that
 * hangs cannot hold up the application. */
static struct {
    bool is_inventory_due;
    struct inventory inventory;
    atomic_bool is_adopted[GPU_LIMIT];
} devices;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void devices_open(void)
{
    pthread_mutex_lock(&lock);
    devices.is_inventory_due = true;
    devices.inventory.count = 0;
    pthread_mutex_unlock(&lock);
}

void devices_close(void)
{
    pthread_mutex_lock(&lock);
    devices.is_inventory_due = false;
    inventory_release(&devices.inventory);
    pthread_mutex_unlock(&lock);
}

const struct inventory *devices_inventory(void)
{
    pthread_mutex_lock(&lock);
    if (devices.is_inventory_due)
        inventory_take(&devices.inventory);
    devices.is_inventory_due = false;
    pthread_mutex_unlock(&lock);
    return &devices.inventory;
}

/* The host gives equal descriptions the same id. */
pmtap_id devices_define(const pmtap_host *host, const struct gpu *gpu)
{
    pmtap_attribute attributes[5] = {{"uuid", gpu->uuid}}, *next = attributes + 1;
    if (gpu->model[0])
        *next++ = (pmtap_attribute){"model", gpu->model};
    if (gpu->pci[0])
        *next++ = (pmtap_attribute){"pci", gpu->pci};
    if (gpu_is_instance(gpu))
        *next = (pmtap_attribute){"parent_uuid", gpu->card->uuid};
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

static void spell_uuid(const unsigned char uuid[DEVICE_UUID_BYTES], char text[NVML_UUID_SIZE])
{
    text = stpcpy(text, "GPU");
    for (int i = 0; i < DEVICE_UUID_BYTES; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += snprintf(text, sizeof "-00", "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
}

pmtap_id devices_adopt(const pmtap_host *host, const unsigned char uuid[DEVICE_UUID_BYTES],
                       const char *model, int ordinal)
{
    struct gpu stranger = {.card = &stranger};
    spell_uuid(uuid, stranger.uuid);

    /* The bytes do not tell whether their text starts with GPU or with MIG. */
    const size_t prefix = strlen("GPU");
    const struct inventory *inventory = devices_inventory();
    for (const struct gpu *gpu = inventory->gpus; gpu < inventory_end(inventory); gpu++) {
        if (strcasecmp(gpu->uuid + prefix, stranger.uuid + prefix) != 0)
            continue;
        atomic_store(adoption_of(gpu->card), true);
        atomic_store(adoption_of(gpu), true);
        devices_define(host, gpu->card);
        return devices_define(host, gpu);
    }

    /* Not "GPU 0", which may be another card in nvidia-smi and in other ranks. */
    snprintf(stranger.name, sizeof stranger.name, "CUDA device %d", ordinal);
    snprintf(stranger.model, sizeof stranger.model, "%s", model ? model : "");
    return devices_define(host, &stranger);
}
