/* Divides a process's part of its devices' energy among its regions. */
#ifndef PMTAP_ANALYSIS_REGION_ENERGY_H
#define PMTAP_ANALYSIS_REGION_ENERGY_H

#include "analysis/devices/sweep.h"
#include "analysis/process.h"

/* `obstacle` is why the sweep cannot be used, or null. */
void charge_energy(struct process *process, const struct sweep *sweep, const char *obstacle);

#endif
