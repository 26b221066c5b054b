#include "inventory.h"

#include "components.h"
#include "plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool start_all(struct library *papi, const pmtap_host *host)
{
    return pmtap_papi_load(papi, host) == PMTAP_OK &&
           pmtap_papi_initialize(papi, UINT64_MAX) == PMTAP_OK;
}

/* Listing ---------------------------------------------------------------------------------- */

static void offer_presets(const struct library *papi, pmtap_offer offer, void *listener)
{
    PAPI_event_info_t info;
    int code = PAPI_PRESET_MASK;
    for (int step = PAPI_ENUM_FIRST; papi->enum_event(&code, step) == PAPI_OK;
         step = PAPI_PRESET_ENUM_AVAIL)
        if (papi->get_event_info(code, &info) == PAPI_OK && info.count)
            offer(listener, info.symbol, info.long_descr);
}

/* Masks such as ":u=0" are the same for every event, and would bury the rest. */
static void offer_masks(const struct library *papi, int code, int component, pmtap_offer offer,
                        void *listener)
{
    PAPI_event_info_t info;
    while (papi->enum_cmp_event(&code, PAPI_NTV_ENUM_UMASKS, component) == PAPI_OK &&
           papi->get_event_info(code, &info) == PAPI_OK) {
        const char *of_mask = strstr(info.long_descr, "masks:");
        if (!strchr(info.symbol, '='))
            offer(listener, info.symbol, of_mask ? of_mask + strlen("masks:") : info.long_descr);
    }
}

static void offer_natives(const struct library *papi, int component, pmtap_offer offer,
                          void *listener)
{
    PAPI_event_info_t info;
    int code = PAPI_NATIVE_MASK;
    for (int step = PAPI_ENUM_FIRST; papi->enum_cmp_event(&code, step, component) == PAPI_OK;
         step = PAPI_ENUM_EVENTS) {
        if (papi->get_event_info(code, &info) != PAPI_OK)
            continue;
        offer(listener, info.symbol, info.long_descr);
        if (papi->get_component_info(component)->cntr_umasks)
            offer_masks(papi, code, component, offer, listener);
    }
}

int pmtap_papi_list_events(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    struct library papi;
    if (!start_all(&papi, host)) {
        host->log(host, papi.status, papi.reason);
        return papi.status;
    }
    offer_presets(&papi, offer, listener);
    const PAPI_component_info_t *component;
    for (int i = 0; (component = papi.get_component_info(i)); i++)
        if (!pmtap_papi_why_disabled(component) && !pmtap_papi_traits(component->name)->refusal)
            offer_natives(&papi, i, offer, listener);
    return PMTAP_OK;
}

/* Diagnosing ------------------------------------------------------------------------------- */

static void count_offer(void *count, const char *name, const char *help)
{
    (void)name, (void)help;
    ++*(int *)count;
}

static void diagnose_component(const struct library *papi, int index, pmtap_verdict tell,
                               void *listener)
{
    const PAPI_component_info_t *component = papi->get_component_info(index);
    const struct traits *traits = pmtap_papi_traits(component->name);
    int code = PAPI_NATIVE_MASK;
    /* Some components start only when asked for an event. */
    bool has_events = !pmtap_papi_why_disabled(component) &&
                      papi->enum_cmp_event(&code, PAPI_ENUM_FIRST, index) == PAPI_OK;
    const char *why = pmtap_papi_why_disabled(component);
    if (strcmp(component->name, "sde") == 0)
        tell(listener, "sde", PMTAP_OK, "its events exist only in a program that has libsde", NULL);
    else if (traits->refusal)
        tell(listener, component->name, PMTAP_E_UNSUPPORTED, traits->refusal, NULL);
    else if (why)
        tell(listener, component->name, PMTAP_E_ABSENT, why, NULL);
    else if (has_events)
        tell(listener, component->name, PMTAP_OK,
             traits->scope == PMTAP_OF_THREAD ? "counts each thread" : "is sampled", NULL);
}

static void diagnose_event(struct plan *plan, const char *feature, const char *name,
                           const char *cure, pmtap_verdict tell, void *listener)
{
    const struct event *event = pmtap_papi_add_event(plan, name, 0);
    char detail[2 * REASON_SIZE], level[16] = "unknown";
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (file) {
        if (fgets(level, sizeof level, file))
            level[strcspn(level, "\n")] = '\0';
        fclose(file);
    }
    bool is_denied = event->status == PMTAP_E_DENIED || strstr(event->reason, "paranoid");
    if (is_denied) {
        snprintf(detail, sizeof detail, "not permitted; kernel.perf_event_paranoid is %s", level);
        tell(listener, feature, PMTAP_E_DENIED, detail,
             "sysctl kernel.perf_event_paranoid=1; in a container, allow perf_event_open");
    } else if (event->status != PMTAP_OK) {
        tell(listener, feature, event->status, event->reason, cure);
    } else {
        snprintf(detail, sizeof detail, "%s counts", name);
        tell(listener, feature, PMTAP_OK, detail, NULL);
    }
}

static void diagnose_presets(const struct library *papi, pmtap_verdict tell, void *listener)
{
    char detail[64];
    int count = 0;
    offer_presets(papi, count_offer, &count);
    snprintf(detail, sizeof detail, "PAPI defines %d for this CPU", count);
    tell(listener, "presets", count ? PMTAP_OK : PMTAP_E_ABSENT, detail,
         count ? NULL : "name native events, or build pmtap with a newer PAPI");
}

void pmtap_papi_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct plan plan = {0};
    struct library *papi = &plan.papi;
    if (!start_all(papi, host)) {
        tell(listener, "library", papi->status, papi->reason,
             "install the libpapi that pmtap was built with, or give its path in papi.library");
        return;
    }
    char version[32];
    snprintf(version, sizeof version, "PAPI %d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
    tell(listener, "library", PMTAP_OK, version, NULL);
    for (int i = 0; papi->get_component_info(i); i++)
        diagnose_component(papi, i, tell, listener);
    diagnose_event(&plan, "user mode", "perf::PAGE-FAULTS", NULL, tell, listener);
    diagnose_event(&plan, "kernel mode", "perf::CONTEXT-SWITCHES", NULL, tell, listener);
    diagnose_event(&plan, "hardware counters", "perf::INSTRUCTIONS",
                   "run on bare metal, or have the hypervisor pass the PMU on", tell, listener);
    diagnose_presets(papi, tell, listener);
}
