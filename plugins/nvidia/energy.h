/* A card's energy counter. */
#ifndef PMTAP_NVIDIA_ENERGY_H
#define PMTAP_NVIDIA_ENERGY_H

#include "sampled.h"

struct energy {
    bool has_counter, has_moved;
    pmtap_id metric;
    uint64_t first_ns, first_mj;
};

void energy_begin(struct energy *energy, struct sampled *device);
void energy_sample(struct energy *energy, struct sampled *device);
void energy_end(const struct energy *energy, const struct sampled *device);

#endif
