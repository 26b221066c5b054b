/* The names of each CPU model's own events, from libpfm4. */
#include "events.h"

#define FEATURE "libpfm4"
#define WITHOUT_IT ", so only generic names and raw codes are known"

#ifdef PMTAP_HAVE_LIBPFM

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

struct libpfm {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_event_next) *get_event_next;
};

#define RESOLVE(name) (pfm->name = (__typeof__(pfm->name))dlsym(library, "pfm_" #name))

/* Never terminated or unloaded, since the application may use the library too. */
static bool load(struct libpfm *pfm)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    bool found = library && RESOLVE(initialize) && RESOLVE(get_os_event_encoding) &&
                 RESOLVE(get_pmu_info) && RESOLVE(get_event_info) && RESOLVE(get_event_attr_info) &&
                 RESOLVE(get_event_next);
    if (!found)
        dlerror(); /* Otherwise the application's next call would see our error. */
    return found && pfm->initialize() == PFM_SUCCESS;
}

/* Finds the first core PMU of this machine from `*model` on, and moves `*model` past it. */
static bool next_core_pmu(const struct libpfm *pfm, int *model, pfm_pmu_info_t *pmu)
{
    /* The installed library may know more models than the header did. */
    while (*model < 2 * PFM_PMU_MAX) {
        *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
        if (pfm->get_pmu_info((pfm_pmu_t)(*model)++, pmu) == PFM_SUCCESS && pmu->is_present &&
            pmu->type == PFM_PMU_TYPE_CORE)
            return true;
    }
    return false;
}

/* Only a CPU's own events have underscores; any other name is more likely misspelt. */
static const char *why_unknown(const struct libpfm *pfm, const char *name)
{
    int model = 0;
    pfm_pmu_info_t pmu;
    if (strchr(name, '_') && !next_core_pmu(pfm, &model, &pmu))
        return "libpfm4 does not know this CPU, so unknown event";
    return "unknown event";
}

/* Keeps only what selects the event; sampling and pinning attributes have no meaning here. */
static int encode(const struct libpfm *pfm, const char *name, int modes, struct event_code *code)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    int error = pfm->get_os_event_encoding(name, modes, PFM_OS_PERF_EVENT, &argument);
    *code = (struct event_code){.type = attr.type,
                                .config = attr.config,
                                .config1 = attr.config1,
                                .config2 = attr.config2,
                                .in_user = !attr.exclude_user,
                                .in_kernel = !attr.exclude_kernel};
    return error;
}

const char *pmtap_cpu_encode_libpfm(const char *name, struct event_code *code)
{
    struct libpfm pfm;
    if (!load(&pfm))
        return "libpfm4 is not installed, so unknown event";
    int error = encode(&pfm, name, PFM_PLM3, code);
    if (error == PFM_SUCCESS && happens_in_kernel(code))
        error = encode(&pfm, name, PFM_PLM3 | PFM_PLM0, code);
    switch (error) {
    case PFM_SUCCESS:
        return NULL;
    case PFM_ERR_UMASK:
        return "missing or wrong unit mask in event";
    case PFM_ERR_ATTR:
    case PFM_ERR_ATTR_VAL:
    case PFM_ERR_ATTR_SET:
    case PFM_ERR_FEATCOMB:
        return "wrong unit mask or modifier in event";
    default:
        return why_unknown(&pfm, name);
    }
}

static void offer_event(const struct libpfm *pfm, int index, pmtap_offer offer, void *listener)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm->get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    offer(listener, event.name, event.desc);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK) {
            char name[MAX_EVENT_NAME];
            snprintf(name, sizeof name, "%s:%s", event.name, mask.name);
            offer(listener, name, mask.desc);
        }
    }
}

void pmtap_cpu_list_libpfm(pmtap_offer offer, void *listener)
{
    struct libpfm pfm;
    pfm_pmu_info_t pmu;
    if (!load(&pfm))
        return;
    for (int model = 0; next_core_pmu(&pfm, &model, &pmu);)
        for (int index = pmu.first_event; index != -1; index = pfm.get_event_next(index))
            offer_event(&pfm, index, offer, listener);
}

void pmtap_cpu_diagnose_libpfm(pmtap_verdict tell, void *listener)
{
    struct libpfm pfm;
    pfm_pmu_info_t pmu;
    int model = 0;
    if (!load(&pfm))
        tell(listener, FEATURE, PMTAP_E_ABSENT, "libpfm.so.4 cannot be loaded" WITHOUT_IT,
             "install libpfm4, or add its directory to LD_LIBRARY_PATH");
    else if (!next_core_pmu(&pfm, &model, &pmu))
        tell(listener, FEATURE, PMTAP_E_UNSUPPORTED, "it does not know this CPU" WITHOUT_IT,
             "install a newer libpfm4, or name a like model in LIBPFM_FORCE_PMU");
    else
        tell(listener, FEATURE, PMTAP_OK, pmu.desc, NULL);
}

#else

void pmtap_cpu_diagnose_libpfm(pmtap_verdict tell, void *listener)
{
    tell(listener, FEATURE, PMTAP_E_ABSENT, "pmtap was built without it" WITHOUT_IT,
         "install libpfm4-dev, and build pmtap again");
}

const char *pmtap_cpu_encode_libpfm(const char *name, struct event_code *code)
{
    (void)name, (void)code;
    return "pmtap was built without libpfm4, so unknown event";
}

void pmtap_cpu_list_libpfm(pmtap_offer offer, void *listener)
{
    (void)offer, (void)listener;
}

#endif
