/* The NPUs that DCMI shows, whatever the runtime may use. */
#ifndef PMTAP_ASCEND_INVENTORY_H
#define PMTAP_ASCEND_INVENTORY_H

#include "dcmi.h"

enum { NPU_LIMIT = 128, NPU_TEXT_SIZE = 40, NPU_MODEL_SIZE = 3 * DCMI_TEXT_SIZE + 8 };

#define NPU_NAME_FORMAT "NPU %d"

struct npu {
    int logic_id;     /* below NPU_LIMIT */
    int card, chip;   /* card ids are sparse and large */
    bool shares_card; /* with other NPUs, and so its power meter */
    bool is_310p;
    char name[NPU_TEXT_SIZE], uuid[NPU_TEXT_SIZE], pci[NPU_TEXT_SIZE], model[NPU_MODEL_SIZE];
};

struct inventory {
    struct problem problem; /* of the driver, or else of an NPU that is left out */
    unsigned count;
    struct npu npus[NPU_LIMIT]; /* those of one card are adjacent */
};

/* Starts DCMI, which must be loaded and may take seconds. */
void inventory_take(struct inventory *inventory);

/* Null if there is none. */
const struct npu *inventory_find(const struct inventory *inventory, int logic_id);

#endif
