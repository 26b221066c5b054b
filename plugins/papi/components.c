#include "components.h"

#include <stdio.h>
#include <string.h>

const struct traits *pmtap_papi_traits(const char *component)
{
    static const struct traits known[] = {
        {"perf_event", .scope = PMTAP_OF_THREAD},
        {"io", .scope = PMTAP_OF_PROCESS},
        {"sde", PMTAP_OF_PROCESS, .is_exclusive = true},
        {"cuda", PMTAP_OF_PROCESS, .is_exclusive = true},
        {"rocm", PMTAP_OF_PROCESS, .is_exclusive = true},
        {"rocp_sdk", PMTAP_OF_PROCESS, .is_exclusive = true},
        {"intel_gpu", PMTAP_OF_NODE, .is_exclusive = true},
        {"amd_smi", PMTAP_OF_NODE, .has_levels = true},
        {"coretemp", PMTAP_OF_NODE, .has_levels = true},
        {"lmsensors", PMTAP_OF_NODE, .has_levels = true},
        {"nvml", PMTAP_OF_NODE, .has_levels = true},
        {"rocm_smi", PMTAP_OF_NODE, .has_levels = true},
        {"sensors_ppc", PMTAP_OF_NODE, .has_levels = true},
        {"appio", .refusal = "appio sees only the calls of a program that is linked with PAPI"},
        {"topdown", .refusal = "topdown gives a thread's percentages, which cannot be summed"},
    };
    static const struct traits other = {"", .scope = PMTAP_OF_NODE};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(known[i].name, component) == 0)
            return &known[i];
    return &other;
}

static bool starts_with(const char *text, const char *before, const char *name, const char *after)
{
    char prefix[2 * PAPI_MAX_STR_LEN];
    int length = snprintf(prefix, sizeof prefix, "%s%s%s", before, name, after);
    return strncasecmp(text, prefix, (size_t)length) == 0;
}

/* Starting a component may load a vendor's runtime, so only the CPU's need not be named. */
uint64_t pmtap_papi_components_for(const struct library *papi, const char *event)
{
    uint64_t bits = 0;
    const PAPI_component_info_t *component;
    for (int i = 0; i < 64 && (component = papi->get_component_info(i)); i++) {
        bool is_named = starts_with(event, "", component->name, ":::") ||
                        starts_with(event, "", component->short_name, ":::") ||
                        starts_with(event, "PAPI_", component->name, "_");
        if (is_named)
            return UINT64_C(1) << i;
        if (starts_with(component->name, "", "perf_event", "") && !strstr(event, ":::"))
            bits |= UINT64_C(1) << i;
    }
    return bits;
}

const char *pmtap_papi_why_disabled(const PAPI_component_info_t *component)
{
#ifdef PAPI_EDELAY_INIT
    if (component->disabled == PAPI_EDELAY_INIT)
        return NULL;
#endif
    if (!component->disabled)
        return NULL;
    return *component->disabled_reason ? component->disabled_reason : "PAPI gives no reason";
}
