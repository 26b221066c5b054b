#include "plan.h"

#include "components.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool pmtap_papi_refuse(struct event *event, int status, const char *reason)
{
    event->status = status;
    snprintf(event->reason, sizeof event->reason, "%s", reason);
    return false;
}

int pmtap_papi_explain(const struct library *papi, int result, int error, const char **reason)
{
    if (error == EMFILE || error == ENFILE) {
        *reason = "pmtap leaves the program half of its file descriptors; raise ulimit -n";
        return PMTAP_E_FULL;
    }
    if (result == PAPI_EPERM) {
        *reason = "permission denied; see kernel.perf_event_paranoid, and pmtap doctor papi";
        return PMTAP_E_DENIED;
    }
    if (result == PAPI_ECNFLCT) {
        *reason = "the counters that it needs are in use";
        return PMTAP_E_BUSY;
    }
    *reason = error == ENOENT ? "the kernel has no counter for it; this machine may have no PMU"
                              : papi->strerror(result);
    if (!*reason)
        *reason = "PAPI gives an unknown error";
    return error == ENOENT || result == PAPI_ENOEVNT ? PMTAP_E_ABSENT : PMTAP_E_FAILED;
}

/* Naming ----------------------------------------------------------------------------------- */

/* Blames the first component that the event may belong to, if that is off. */
static bool refuse_unknown(const struct library *papi, struct event *event, const char *otherwise)
{
    uint64_t components = pmtap_papi_components_for(papi, event->name);
    if (!components)
        return pmtap_papi_refuse(event, PMTAP_E_ABSENT, "this build of PAPI has no such component");
    const PAPI_component_info_t *component = papi->get_component_info(__builtin_ctzll(components));
    const char *why = pmtap_papi_why_disabled(component);
    pmtap_papi_refuse(event, PMTAP_E_ABSENT, otherwise);
    if (why)
        snprintf(event->reason, sizeof event->reason, "PAPI's %.40s component is disabled: %.300s",
                 component->name, why);
    return false;
}

static bool look_up(const struct library *papi, struct event *event, PAPI_event_info_t *info)
{
    int code;
    if (papi->status < 0)
        return pmtap_papi_refuse(event, papi->status, papi->reason);
    if (papi->event_name_to_code(event->name, &code) != PAPI_OK ||
        papi->get_event_info(code, info) != PAPI_OK)
        return refuse_unknown(papi, event, "PAPI knows no such event here; see pmtap list papi");
    if (IS_PRESET(code) && !info->count)
        return refuse_unknown(papi, event, "PAPI does not define this preset for this CPU");
    info->event_code = (unsigned)code;
    return true;
}

/* Fills in what the event's values are, and a set that holds it alone. */
static bool classify(const struct library *papi, struct event *event, unsigned said)
{
    PAPI_event_info_t info = {0};
    if (!look_up(papi, event, &info))
        return false;
    event->component = papi->get_component_info(info.component_index)->name;
    const struct traits *traits = pmtap_papi_traits(event->component);
    if (traits->refusal)
        return pmtap_papi_refuse(event, PMTAP_E_UNSUPPORTED, traits->refusal);
    if (traits->is_exclusive && pmtap_papi_is_in_program())
        return pmtap_papi_refuse(
            event, PMTAP_E_BUSY,
            "the program uses PAPI itself, and this component cannot serve both");
    bool is_level = traits->has_levels || info.timescope == PAPI_TIMESCOPE_POINT;
    is_level = said & SAID_INSTANT || (is_level && !(said & SAID_DELTA));
    bool is_double = said & SAID_DOUBLE || info.data_type == PAPI_DATATYPE_FP64;
    event->kind = is_level ? PMTAP_METRIC_GAUGE : PMTAP_METRIC_CUMULATIVE;
    event->type = is_double ? PMTAP_F64 : is_level ? PMTAP_I64 : PMTAP_U64;
    event->scope = said & SAID_THREAD ? PMTAP_OF_THREAD : traits->scope;
    if (said & SAID_THREAD && traits->scope == PMTAP_OF_NODE)
        return pmtap_papi_refuse(event, PMTAP_E_UNSUPPORTED,
                                 "it counts the whole node; leave out =thread");
    if (event->scope == PMTAP_OF_THREAD && event->type != PMTAP_U64)
        return pmtap_papi_refuse(event, PMTAP_E_UNSUPPORTED,
                                 "a thread's event must be a whole-number total");
    snprintf(event->unit, sizeof event->unit, "%s", info.units);
    event->alone = (struct set_plan){.component = info.component_index,
                                     .count = 1,
                                     .codes = {(int)info.event_code},
                                     .is_sampled = event->scope != PMTAP_OF_THREAD,
                                     .is_exclusive = traits->is_exclusive};
    return true;
}

/* Trying ----------------------------------------------------------------------------------- */

bool pmtap_papi_try_set(const struct library *papi, struct set_plan *set, struct event *event)
{
    struct event_set trial;
    long long values[EVENT_LIMIT];
    int result = pmtap_papi_start_set(papi, set, true, &trial);
    if (result == PAPI_OK) {
        result = papi->read(trial.handle, values);
        pmtap_papi_end_set(papi, &trial);
    }
    if (result != PAPI_OK) {
        const char *reason;
        int status = pmtap_papi_explain(papi, result, trial.opened.error, &reason);
        return pmtap_papi_refuse(event, status, reason);
    }
    if (!set->is_sampled && values[set->count - 1] == SDE_UNREGISTERED)
        return pmtap_papi_refuse(event, PMTAP_E_ABSENT,
                                 "no library had registered it when recording began");
    set->has_times = trial.opened.times;
    event->status = PMTAP_OK;
    return true;
}

static bool try_alone(const struct plan *plan, struct event *event, const char *name, unsigned said)
{
    *event = (struct event){0};
    snprintf(event->name, sizeof event->name, "%s", name);
    return classify(&plan->papi, event, said) &&
           pmtap_papi_try_set(&plan->papi, &event->alone, event);
}

bool pmtap_papi_can_count(const struct plan *plan, const char *name)
{
    struct event event;
    return try_alone(plan, &event, name, 0);
}

const struct event *pmtap_papi_find_event(const struct plan *plan, const char *name)
{
    for (int i = 0; i < plan->event_count; i++)
        if (strcmp(plan->events[i].name, name) == 0)
            return &plan->events[i];
    return NULL;
}

const struct event *pmtap_papi_add_event(struct plan *plan, const char *name, unsigned said)
{
    const struct event *known = pmtap_papi_find_event(plan, name);
    if (known || plan->event_count == EVENT_LIMIT)
        return known;
    struct event *event = &plan->events[plan->event_count++];
    try_alone(plan, event, name, said);
    return event;
}
