/* The CPUs that have groups of their own. */
#ifndef PMTAP_CPU_MODEL_H
#define PMTAP_CPU_MODEL_H

#include "pmtap_plugin.h"

/* `name` and `family` are directories of groups. The generic model has no family. */
struct model {
    const char *name, *family, *title;
};

/* The one that the `model` setting names, which by default is this CPU's; null for a bad name. */
const struct model *pmtap_cpu_model(const pmtap_host *host);
void pmtap_cpu_list_models(pmtap_offer offer, void *listener);

/* From CPUID's vendor and its EAX for leaf 1, or from MIDR_EL1. */
const struct model *pmtap_cpu_identify_x86(const char *vendor, uint32_t signature);
const struct model *pmtap_cpu_identify_arm(uint32_t midr);

#endif
