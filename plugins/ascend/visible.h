/* ASCEND_RT_VISIBLE_DEVICES, which the runtime heeds and DCMI does not. */
#ifndef PMTAP_ASCEND_VISIBLE_H
#define PMTAP_ASCEND_VISIBLE_H

#include "inventory.h"

#define VISIBLE_VARIABLE "ASCEND_RT_VISIBLE_DEVICES"

struct visibility {
    bool is_set, is_out_of_order;
    unsigned count;
    int logic_ids[NPU_LIMIT]; /* by the runtime's index */
};

struct selection {
    struct problem problem; /* why there is none */
    unsigned count;
    bool has[NPU_LIMIT]; /* by the place in the inventory */
};

/* It calls getenv. */
void visibility_read(struct visibility *visibility);

struct selection visible_npus(const struct visibility *visibility,
                              const struct inventory *inventory);

#endif
