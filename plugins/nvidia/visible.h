/* Works out which GPUs CUDA would use, without starting CUDA. */
#ifndef PMTAP_NVIDIA_VISIBLE_H
#define PMTAP_NVIDIA_VISIBLE_H

#include "inventory.h"

/* A copy of CUDA's variables: the application may change them while another thread reads. */
struct visibility {
    bool has_list, is_in_bus_order;
    char list[GPU_LIMIT * 64];
};

struct selection {
    bool has[GPU_LIMIT]; /* by place in the inventory; an instance brings its card */
    unsigned count;
    struct problem problem; /* why there is none, or why there may be too many */
};

/* A look at the machine from outside a recording. Release its inventory afterwards. */
struct survey {
    struct inventory inventory;
    struct selection visible;
};

void survey_take(struct survey *survey);
void visibility_read(struct visibility *visibility);
struct selection visible_gpus(const struct visibility *visibility,
                              const struct inventory *inventory);

#endif
