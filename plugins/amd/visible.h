/* Works out which GPUs ROCm would use, without starting it. They come in the order of KFD's nodes,
 * less those whose render device the process may not use. ROCR_VISIBLE_DEVICES chooses among them,
 * and HIP_VISIBLE_DEVICES, or else CUDA_VISIBLE_DEVICES, from that result. */
#ifndef PMTAP_AMD_VISIBLE_H
#define PMTAP_AMD_VISIBLE_H

#include "inventory.h"

struct filter {
    const char *variable; /* null if none is set */
    char list[GPU_LIMIT * 24];
};

/* A copy of the variables: the application may change them while another thread reads. */
struct visibility {
    struct filter runtime, language;
};

struct selection {
    bool has[GPU_LIMIT];    /* by place in the inventory, and with what holds their sensors */
    unsigned count;         /* of the devices that ROCm would show */
    struct problem problem; /* why there is none */
};

/* A look at the machine from outside a recording. */
struct survey {
    struct inventory inventory;
    struct selection visible;
};

void survey_take(struct survey *survey, const pmtap_host *host);
void visibility_read(struct visibility *visibility);
struct selection visible_gpus(const struct visibility *visibility,
                              const struct inventory *inventory);

#endif
