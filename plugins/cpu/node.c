#include "node.h"

#include "interval.h"
#include "node_gauge.h"
#include "node_seat.h"
#include "sysfs_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_INTERVAL_NS = 1000000 };

struct node {
    const pmtap_host *host;
    struct gauge *gauges;
    struct seat seat;
    bool is_sampler;
    uint64_t interval_ns;
};

/* Keeps no meters. */
static struct meter_search try_event(const pmtap_host *host, const char *name)
{
    struct meter first;
    struct meter_search search = {host, &first, .room = 1};
    pmtap_cpu_find_meters(&search, name);
    search.meters = NULL;
    return search;
}

bool pmtap_cpu_is_node_event(const pmtap_host *host, const char *name)
{
    char ignored[SYSFS_PROBLEM_BYTES];
    struct sysfs_event event;
    if (!strchr(name, '/'))
        return pmtap_cpu_portable_event(name);
    return pmtap_cpu_encode_sysfs(host, name, &event, ignored) == PMTAP_OK && event.is_uncore;
}

int pmtap_cpu_node_try(const pmtap_host *host, const char *name)
{
    const int status = try_event(host, name).status;
    return status < 0 ? status : PMTAP_OK;
}

int pmtap_cpu_node_check(const pmtap_host *host, const char *name, const char *label)
{
    const struct meter_search search = try_event(host, name);
    if (search.status < 0)
        pmtap_cpu_tell_of_failure(&search, label);
    if (interval_check(host, "cpu", SHORTEST_INTERVAL_NS) != PMTAP_OK)
        return PMTAP_E_CONFIG;
    return search.status < 0 ? search.status : PMTAP_OK;
}

static struct node *make_node(const pmtap_host *host)
{
    struct node *node = host->reserve(host, sizeof *node);
    if (!node)
        return NULL;
    node->host = host;
    node->seat = pmtap_cpu_seat_of_run(host);
    node->interval_ns = interval_take(host, "cpu", SHORTEST_INTERVAL_NS);
    return node;
}

static int by_package(const void *a, const void *b)
{
    const struct meter *left = a, *right = b;
    return (left->package > right->package) - (left->package < right->package);
}

/* Returns a gauge for each package, in a list, or null for lack of memory. */
static struct gauge *make_gauges(const struct meter_search *search)
{
    struct gauge *gauges = NULL;
    qsort(search->meters, search->count, sizeof *search->meters, by_package);
    for (struct meter *meter = search->meters + search->count; meter-- > search->meters;) {
        if (!gauges || gauges->meters->package != meter->package) {
            struct gauge *gauge = search->host->reserve(search->host, sizeof *gauge);
            if (!gauge)
                return NULL;
            gauge->next = gauges;
            gauges = gauge;
        }
        gauges->meters = meter;
        gauges->count++;
    }
    return gauges;
}

/* Searches again, now that the number of meters is known. */
static struct gauge *find_gauges(struct node **node, struct meter_search *search, const char *name)
{
    const pmtap_host *host = search->host;
    *node = *node ? *node : make_node(host);
    *search = (struct meter_search){
        host, host->reserve(host, search->count * sizeof *search->meters), .room = search->count};
    if (*node && search->meters)
        pmtap_cpu_find_meters(search, name);
    if (search->status < 0)
        return NULL;
    struct gauge *gauges =
        search->meters && search->count == search->room ? make_gauges(search) : NULL;
    if (!gauges)
        *search = (struct meter_search){host, .status = PMTAP_E_FULL,
                                        .detail = "no memory for its counters"};
    return gauges;
}

void pmtap_cpu_node_add(const pmtap_host *host, struct node **node, const char *name,
                        const char *label)
{
    struct meter_search search = try_event(host, name);
    struct gauge *gauges = search.status < 0 ? NULL : find_gauges(node, &search, name);
    const pmtap_id metric = pmtap_cpu_describe_search(&search, name);
    if (!gauges) {
        pmtap_cpu_tell_of_failure(&search, label);
        return;
    }
    for (struct gauge *gauge = gauges; gauge; gauge = gauge->next) {
        snprintf(gauge->name, sizeof gauge->name, "%s", name);
        memcpy(gauge->unit, search.unit, sizeof gauge->unit);
        gauge->metric = metric;
        gauge->is_estimate = search.status == PMTAP_ESTIMATED;
    }
    struct gauge **end = &(*node)->gauges;
    while (*end)
        end = &(*end)->next;
    *end = gauges;
    pmtap_cpu_narrow_seat(&(*node)->seat, name);
}

bool pmtap_cpu_node_needs_thread(const struct node *node)
{
    return node && node->gauges;
}

/* Sampling --------------------------------------------------------------------------------- */

static pmtap_id track_of(const struct node *node, uint32_t package)
{
    for (const struct gauge *other = node->gauges; other; other = other->next)
        if (other->track && other->meters->package == package)
            return other->track;
    char name[32];
    snprintf(name, sizeof name, "package%u", package);
    return node->host->define(node->host, "track", name, 0, NULL);
}

static void start(struct node *node, struct gauge *gauge)
{
    gauge->track = track_of(node, gauge->meters->package);
    pmtap_cpu_start_gauge(node->host, gauge);
    for (size_t i = 0; i < gauge->count; i++) {
        const uint64_t patience_ns = pmtap_cpu_meter_patience_ns(&gauge->meters[i]);
        if (patience_ns < node->interval_ns)
            node->interval_ns =
                patience_ns > SHORTEST_INTERVAL_NS ? patience_ns : SHORTEST_INTERVAL_NS;
    }
}

/* An event that lacked a package would be too low. */
static void start_all(struct node *node)
{
    for (struct gauge *gauge = node->gauges; gauge; gauge = gauge->next)
        start(node, gauge);
    for (const struct gauge *failed = node->gauges; failed; failed = failed->next)
        for (struct gauge *other = node->gauges; other && !failed->is_running; other = other->next)
            if (other->metric == failed->metric)
                pmtap_cpu_stop_gauge(other);
}

static void sample_all(struct node *node)
{
    for (struct gauge *gauge = node->gauges; gauge; gauge = gauge->next)
        if (gauge->is_running)
            pmtap_cpu_sample_gauge(node->host, gauge);
}

static bool is_any_running(const struct node *node)
{
    const struct gauge *gauge = node->gauges;
    while (gauge && !gauge->is_running)
        gauge = gauge->next;
    return gauge;
}

uint64_t pmtap_cpu_node_poll(struct node *node, uint64_t now_ns)
{
    if (!pmtap_cpu_node_needs_thread(node))
        return 0;
    if (node->is_sampler) {
        sample_all(node);
    } else if (pmtap_cpu_take_seat(&node->seat)) {
        node->is_sampler = true;
        start_all(node);
    }
    if (node->is_sampler && !is_any_running(node)) {
        pmtap_cpu_leave_seat(&node->seat);
        return 0;
    }
    return node->interval_ns < UINT64_MAX - 1 - now_ns ? now_ns + node->interval_ns
                                                       : UINT64_MAX - 1;
}

void pmtap_cpu_node_close(struct node *node)
{
    if (!node)
        return;
    for (struct gauge *gauge = node->gauges; gauge; gauge = gauge->next)
        pmtap_cpu_stop_gauge(gauge);
    pmtap_cpu_leave_seat(&node->seat);
}

void pmtap_cpu_node_forked(struct node *node)
{
    pmtap_cpu_node_close(node);
    pmtap_cpu_forget_file_bytes();
}

uint64_t pmtap_cpu_node_bytes_read(void)
{
    return pmtap_cpu_file_bytes();
}

/* The command ------------------------------------------------------------------------------ */

void pmtap_cpu_list_node(pmtap_offer offer, void *listener)
{
    for (const struct portable_event *event = pmtap_cpu_portable_events; event->name; event++)
        offer(listener, event->name, event->help);
}

void pmtap_cpu_diagnose_node(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    static const char *const features[] = {"dram-bytes", "package-energy", "dram-energy"};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        const struct meter_search search = try_event(host, features[i]);
        tell(listener, features[i], search.status, search.detail, search.cure);
    }
}
