#include "inventory.h"

#include <pmtap_plugin.h>
#include <stdio.h>
#include <string.h>

/* Only the UUID is essential: sandboxes withhold the rest. */
static nvml_status identify(struct gpu *gpu)
{
    if (NVML(DeviceGetName, gpu->handle, gpu->model, sizeof gpu->model) != NVML_OK)
        gpu->model[0] = '\0';
    return NVML(DeviceGetUUID, gpu->handle, gpu->uuid, sizeof gpu->uuid);
}

static void add_instances(struct inventory *inventory, const struct gpu *card, unsigned card_index)
{
    unsigned places = 0;
    if (NVML(DeviceGetMaxMigDeviceCount, card->handle, &places) != NVML_OK)
        return;
    for (unsigned place = 0; place < places && inventory->count < GPU_LIMIT; place++) {
        struct gpu *gpu = &inventory->gpus[inventory->count];
        *gpu = (struct gpu){.card = card};
        snprintf(gpu->name, sizeof gpu->name, "GPU %u MIG %u", card_index, place);
        memcpy(gpu->pci, card->pci, sizeof gpu->pci);
        /* A place may be empty, or another job's. */
        if (NVML(DeviceGetMigDeviceHandleByIndex, card->handle, place, &gpu->handle) == NVML_OK &&
            identify(gpu) == NVML_OK &&
            NVML(DeviceGetGpuInstanceId, gpu->handle, &gpu->gpu_instance) == NVML_OK &&
            NVML(DeviceGetComputeInstanceId, gpu->handle, &gpu->compute_instance) == NVML_OK)
            inventory->count++;
    }
}

static void add_card(struct inventory *inventory, unsigned index)
{
    struct gpu *card = &inventory->gpus[inventory->count];
    *card = (struct gpu){.card = card};
    snprintf(card->name, sizeof card->name, "GPU %u", index);
    nvml_status error = NVML(DeviceGetHandleByIndex_v2, index, &card->handle);
    error = error ? error : identify(card);
    if (error) {
        if (inventory->problem.status != PMTAP_E_GONE)
            inventory->problem = nvml_problem(error, card->name);
        return;
    }
    inventory->count++;

    nvml_pci pci;
    if (NVML(DeviceGetPciInfo_v3, card->handle, &pci) == NVML_OK)
        memcpy(card->pci, pci.address, sizeof card->pci - 1);
    unsigned mode, pending_mode;
    card->is_split = NVML(DeviceGetMigMode, card->handle, &mode, &pending_mode) == NVML_OK &&
                     mode == NVML_MIG_IS_ON;
    if (card->is_split)
        add_instances(inventory, card, index);
}

void inventory_take(struct inventory *inventory)
{
    inventory->problem = nvml_load();
    if (inventory->problem.status < 0)
        return;
    unsigned cards = 0;
    nvml_status error = nvml.Init_v2();
    inventory->holds_nvml = !error;
    error = error ? error : NVML(DeviceGetCount_v2, &cards);
    if (error) {
        inventory->problem = nvml_problem(error, "the driver");
        return;
    }
    if (!cards)
        inventory->problem = (struct problem){PMTAP_E_ABSENT, "the driver shows no GPU",
                                              "ask the scheduler or the container runtime for one"};
    for (unsigned index = 0; index < cards && inventory->count < GPU_LIMIT; index++)
        add_card(inventory, index);
}

void inventory_release(struct inventory *inventory)
{
    if (inventory->holds_nvml)
        nvml.Shutdown();
    inventory->holds_nvml = false;
}
