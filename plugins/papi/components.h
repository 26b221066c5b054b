/* What PAPI's components count. PAPI does not say: those of GPUs claim to count a thread. */
#ifndef PMTAP_PAPI_COMPONENTS_H
#define PMTAP_PAPI_COMPONENTS_H

#include "library.h"

struct traits {
    const char *name;
    uint32_t scope;      /* PMTAP_OF_* */
    bool has_levels;     /* such as temperatures, and not running totals */
    bool is_exclusive;   /* its source serves one PAPI in a process */
    const char *refusal; /* why pmtap cannot use it, if so */
};

const struct traits *pmtap_papi_traits(const char *component);

/* A bit for each component that the event may belong to. Needs no pmtap_papi_initialize. */
uint64_t pmtap_papi_components_for(const struct library *papi, const char *event);

/* Null if it works, or starts at its first use. */
const char *pmtap_papi_why_disabled(const PAPI_component_info_t *component);

#endif
