/* The cards and partitions in KFD's topology, whatever the visibility variables say. */
#ifndef PMTAP_AMD_INVENTORY_H
#define PMTAP_AMD_INVENTORY_H

#include "problem.h"
#include "sysfs.h"

#include <limits.h>

enum { GPU_LIMIT = 160, GFX90A = 90010 };

/* A node of the topology, with the names of its properties. */
struct node {
    uint32_t number;
    uint64_t simd_count, gfx_target_version, device_id, domain, location_id, drm_render_minor,
        unique_id, num_xcc;
};

/* A card is one PCI device: a whole GPU, or one die of an MI250. */
struct gpu {
    const struct gpu *card;  /* itself, unless it is a partition */
    const struct gpu *meter; /* the card whose power includes its own */
    bool is_split;           /* a card whose partitions are the nodes */
    unsigned partition;
    int render_error; /* why this process may not use it, or 0 */
    struct node node;
    struct directory directory; /* of its card */
    char name[48], uuid[48], model[64], pci[24];
};

struct roots {
    char sysfs[PATH_MAX], dev[PATH_MAX];
};

struct inventory {
    struct roots roots;
    struct problem problem; /* why the process can use no GPU */
    unsigned count;
    struct gpu gpus[GPU_LIMIT]; /* in the order of the nodes; a card precedes its partitions */
};

/* Reads the `sysfs` and `dev` settings, and looks for the driver with one system call. */
struct problem roots_find(struct roots *roots, const pmtap_host *host);

/* Fills in all but the roots. It wakes no GPU. */
void inventory_take(struct inventory *inventory);

/* Whether reading the card's sensors would wake it. */
bool gpu_is_asleep(const struct gpu *gpu);

static inline const struct gpu *inventory_end(const struct inventory *inventory)
{
    return inventory->gpus + inventory->count;
}

static inline bool gpu_is_partition(const struct gpu *gpu)
{
    return gpu->card != gpu;
}

#endif
