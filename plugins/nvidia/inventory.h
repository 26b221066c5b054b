/* The cards and MIG instances that NVML shows, whatever CUDA may use. */
#ifndef PMTAP_NVIDIA_INVENTORY_H
#define PMTAP_NVIDIA_INVENTORY_H

#include "nvml_library.h"

enum { GPU_LIMIT = 128, GPU_NAME_SIZE = 40 };

struct gpu {
    nvml_device handle;
    const struct gpu *card; /* itself, unless it is a MIG instance */
    bool is_split;          /* a card in MIG mode */
    unsigned gpu_instance, compute_instance;
    char name[GPU_NAME_SIZE], uuid[NVML_UUID_SIZE], model[NVML_NAME_SIZE], pci[NVML_PCI_SIZE];
};

struct inventory {
    struct problem problem; /* of the driver, or else of a card that is left out */
    bool holds_nvml;
    unsigned count;
    struct gpu gpus[GPU_LIMIT]; /* each card is followed by its instances */
};

/* Starts NVML, which may take seconds, and fills a zeroed inventory. */
void inventory_take(struct inventory *inventory);

/* Lets go of NVML. The handles die, and the descriptions stay. */
void inventory_release(struct inventory *inventory);

static inline const struct gpu *inventory_end(const struct inventory *inventory)
{
    return inventory->gpus + inventory->count;
}

static inline bool gpu_is_instance(const struct gpu *gpu)
{
    return gpu->card != gpu;
}

#endif
