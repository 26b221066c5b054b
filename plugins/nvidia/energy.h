/* A card's energy counter. */
#ifndef PMTAP_NVIDIA_ENERGY_H
#define PMTAP_NVIDIA_ENERGY_H

#include "sampled.h"

void energy_begin(struct stepped_total *energy, struct sampled *device);
void energy_sample(struct stepped_total *energy, struct sampled *device);
void energy_end(const struct stepped_total *energy, const struct sampled *device);

#endif
