/* The papi backend: presets and native events from PAPI's components. */
#include "counting.h"
#include "inventory.h"
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_INTERVAL_NS = 1000000 };

/* Warning ---------------------------------------------------------------------------------- */

/* The command has none of the program's software-defined events. */
static bool is_to_report(const struct event *event, bool is_in_command)
{
    return event->status != PMTAP_OK && !(is_in_command && strncmp(event->name, "sde:::", 6) == 0);
}

/* One line for each reason. Returns the status of an event that cannot count, if there is one. */
static int warn_of_absent(const pmtap_host *host, const struct plan *plan, bool is_in_command)
{
    bool is_told[EVENT_LIMIT] = {false};
    int status = PMTAP_OK;
    for (int first = 0; first < plan->event_count; first++) {
        const struct event *culprit = &plan->events[first];
        char names[REASON_SIZE] = "", line[3 * REASON_SIZE];
        if (is_told[first] || !is_to_report(culprit, is_in_command))
            continue;
        for (int i = first; i < plan->event_count; i++) {
            const struct event *event = &plan->events[i];
            if (event->status == PMTAP_OK || strcmp(event->reason, culprit->reason) != 0)
                continue;
            size_t used = strlen(names);
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", event->name);
            is_told[i] = true;
        }
        snprintf(line, sizeof line, "cannot count %s: %s", names, culprit->reason);
        host->log(host, status = culprit->status, line);
    }
    return status;
}

static bool take_interval(const pmtap_host *host, uint64_t *interval_ns)
{
    *interval_ns = host->option_number(host, "interval");
    if (*interval_ns >= SHORTEST_INTERVAL_NS)
        return true;
    host->reject(host, "interval", "must be at least 1ms", NULL);
    *interval_ns = SHORTEST_INTERVAL_NS;
    return false;
}

/* Describing ------------------------------------------------------------------------------- */

static pmtap_id add_slot(struct papi_backend *backend, pmtap_id metric, int set, int place)
{
    const pmtap_host *host = backend->host;
    if (host->add_slot(host, metric) < 0) {
        host->log(host, PMTAP_E_FULL, "pmtap has no room for all the events; name fewer");
        return 0;
    }
    backend->slots[backend->slot_count++] = (struct slot){set, place};
    return metric;
}

static pmtap_id add_time(struct papi_backend *backend, int set, int place)
{
    char name[32];
    snprintf(name, sizeof name, "papi-set%d-%s", set + 1,
             place == PLACE_ENABLED ? "enabled" : "running");
    pmtap_metric time = {.size = sizeof time, .name = name, .unit = "ns"};
    return add_slot(backend, backend->host->add_metric(backend->host, &time), set, place);
}

static void describe(const pmtap_host *host, struct event *event, pmtap_metric metric)
{
    const pmtap_attribute attributes[] = {{"component", event->component}, {NULL, NULL}};
    metric.size = sizeof metric;
    metric.name = event->name;
    metric.type = event->type;
    metric.kind = event->kind;
    metric.scope = event->scope;
    metric.unit = *event->unit ? event->unit : NULL;
    metric.status = event->status;
    metric.reason = event->status == PMTAP_OK ? NULL : event->reason;
    metric.attributes = event->component ? attributes : NULL;
    event->metric = host->add_metric(host, &metric);
}

static void describe_set(struct papi_backend *backend, int index)
{
    struct plan *plan = &backend->plan;
    const struct set_plan *set = &plan->sets[index];
    pmtap_metric times = {0};
    if (set->has_times && !set->is_sampled) {
        times.enabled = add_time(backend, index, PLACE_ENABLED);
        times.running = add_time(backend, index, PLACE_RUNNING);
    }
    for (struct event *event = plan->events; event < plan->events + plan->event_count; event++) {
        if (event->status != PMTAP_OK || event->set != index)
            continue;
        describe(backend->host, event, times);
        if (!set->is_sampled)
            add_slot(backend, event->metric, index, event->place);
    }
}

/* Callbacks -------------------------------------------------------------------------------- */

static int papi_check(const pmtap_host *host)
{
    struct plan plan = {0};
    struct group group;
    uint64_t interval_ns;
    bool is_good = take_interval(host, &interval_ns);
    if (!pmtap_papi_make_plan(&plan, host, &group, false) || !is_good)
        return PMTAP_E_CONFIG;
    return warn_of_absent(host, &plan, true);
}

static int papi_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "groups") == 0)
        group_offer(&pmtap_papi_shelf, offer, listener);
    return strcmp(key, "events") == 0 ? pmtap_papi_list_events(host, offer, listener) : PMTAP_OK;
}

static void papi_launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    group_anchor_paths(host, "papi", "groups", set, listener);
}

/* The child of a fork loads a new copy of PAPI, since a thread may have held a lock of the old. */
static int papi_open(const pmtap_host *host, void **self)
{
    struct papi_backend *backend = host->reserve(host, sizeof *backend);
    struct group *group = host->reserve(host, sizeof *group);
    if (!backend || !group) {
        host->log(host, PMTAP_E_FULL, "no memory for the events");
        return PMTAP_E_FULL;
    }
    /* A child of _Fork or clone has had no call of `forked`. */
    pmtap_papi_close_inherited();
    backend->host = host;
    pthread_mutex_init(&backend->lock, NULL);
    take_interval(host, &backend->interval_ns);
    struct plan *plan = &backend->plan;
    pmtap_papi_make_plan(plan, host, group, true);
    warn_of_absent(host, plan, false);
    bool has_samples = false;
    for (int i = 0; i < plan->set_count; i++) {
        describe_set(backend, i);
        has_samples |= plan->sets[i].is_sampled;
    }
    for (int i = 0; i < plan->event_count; i++)
        if (plan->events[i].status != PMTAP_OK)
            describe(host, &plan->events[i], (pmtap_metric){0});
    if (plan->set_count)
        pmtap_papi_make_room(&plan->papi, RUNNING_SET_LIMIT);
    *self = backend;
    return has_samples ? PMTAP_OK : PMTAP_OPEN_NO_THREAD;
}

static void papi_forked(void *self)
{
    (void)self;
    pmtap_papi_close_inherited();
}

static uint64_t papi_bytes_read(void *self)
{
    (void)self;
    return pmtap_papi_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"events", PMTAP_OPTION_TEXT, "",
         "Presets and native events; by default instructions and cycles"},
        {"groups", PMTAP_OPTION_TEXT, "", "Metric groups, by name or path"},
        {"interval", PMTAP_OPTION_DURATION, "100ms", "Time between samples of events of no thread"},
        {"library", PMTAP_OPTION_TEXT, "", "Path of libpapi, if the loader does not find it"},
        {0},
    };
    static const pmtap_backend backend = {
        .size = sizeof backend,
        .abi_major = PMTAP_ABI_MAJOR,
        .flags = PMTAP_BACKEND_FORK_REOPEN,
        .thread_bytes = sizeof(struct papi_thread),
        .name = "papi",
        .version = PMTAP_VERSION,
        .options = options,
        .check = papi_check,
        .list = papi_list,
        .diagnose = pmtap_papi_diagnose,
        .launch = papi_launch,
        .open = papi_open,
        .start = pmtap_papi_start_sampling,
        .poll = pmtap_papi_sample,
        .close = pmtap_papi_stop_sampling,
        .forked = papi_forked,
        .thread_open = pmtap_papi_thread_open,
        .thread_read = pmtap_papi_thread_read,
        .thread_close = pmtap_papi_thread_close,
        .bytes_read = papi_bytes_read,
    };
    (void)host_abi_major;
    return &backend;
}
