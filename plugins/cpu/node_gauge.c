#include "node_gauge.h"

#include <errno.h>
#include <stdio.h>

#define MULTIPLEXED "multiplexed; scaled by the time enabled over the time running"

enum { REASON_BYTES = 2 * SYSFS_PROBLEM_BYTES };

static void give_reason(const struct meter_search *search, char reason[REASON_BYTES])
{
    snprintf(reason, REASON_BYTES, "%s%s%s", search->detail, search->cure ? "; " : "",
             search->cure ? search->cure : "");
}

void pmtap_cpu_tell_of_failure(const struct meter_search *search, const char *name)
{
    const pmtap_host *host = search->host;
    char reason[REASON_BYTES], line[MAX_EVENT_NAME + REASON_BYTES + 32];
    give_reason(search, reason);
    snprintf(line, sizeof line, "cannot count %s: %s", name, reason);
    if (search->status == PMTAP_E_CONFIG)
        host->reject(host, "events", line, NULL);
    else
        host->log(host, search->status, line);
}

static pmtap_id describe(const pmtap_host *host, const char *name, const char *unit, int status,
                         const char *reason)
{
    static const pmtap_attribute attributes[] = {{"by_region", "time"}, {NULL, NULL}};
    const pmtap_metric metric = {.size = sizeof metric,
                                 .type = PMTAP_F64,
                                 .kind = PMTAP_METRIC_CUMULATIVE,
                                 .scope = PMTAP_OF_NODE,
                                 .name = name,
                                 .unit = *unit ? unit : NULL,
                                 .status = status,
                                 .reason = status == PMTAP_OK ? NULL : reason,
                                 .attributes = attributes};
    return host->add_metric(host, &metric);
}

pmtap_id pmtap_cpu_describe_search(const struct meter_search *search, const char *name)
{
    char reason[REASON_BYTES];
    give_reason(search, reason);
    return describe(search->host, name, search->unit, search->status, reason);
}

static void emit(const pmtap_host *host, const struct gauge *gauge)
{
    const pmtap_value value = {gauge->metric, PMTAP_OK, {.f = gauge->total}};
    const pmtap_record record = {.size = sizeof record,
                                 .kind = PMTAP_RECORD_SAMPLE,
                                 .track = gauge->track,
                                 .end_ns = gauge->sample_ns,
                                 .values = &value,
                                 .value_count = 1};
    host->emit(host, &record);
}

void pmtap_cpu_stop_gauge(struct gauge *gauge)
{
    for (size_t i = 0; i < gauge->count; i++)
        pmtap_cpu_stop_meter(&gauge->meters[i]);
    gauge->is_running = false;
}

void pmtap_cpu_start_gauge(const pmtap_host *host, struct gauge *gauge)
{
    for (struct meter *meter = gauge->meters; meter < gauge->meters + gauge->count; meter++) {
        const int error = pmtap_cpu_start_meter(host, meter);
        if (error) {
            struct meter_search failure = {.host = host};
            pmtap_cpu_explain_meter(&failure, meter, error);
            pmtap_cpu_tell_of_failure(&failure, gauge->name);
            pmtap_cpu_stop_gauge(gauge);
            return;
        }
    }
    gauge->is_running = true;
    gauge->sample_ns = host->now_ns();
    emit(host, gauge);
}

/* A metric's status is fixed, so a namesake goes on from the latest sample. */
static void turn_to_estimates(const pmtap_host *host, struct gauge *gauge)
{
    gauge->metric = describe(host, gauge->name, gauge->unit, PMTAP_ESTIMATED, MULTIPLEXED);
    gauge->is_estimate = true;
    emit(host, gauge);
}

/* A read that fails costs only its sample: the next one has the difference. */
void pmtap_cpu_sample_gauge(const pmtap_host *host, struct gauge *gauge)
{
    double total = 0;
    bool was_scaled = false;
    for (struct meter *meter = gauge->meters; meter < gauge->meters + gauge->count; meter++) {
        const int error = pmtap_cpu_advance_meter(host, meter);
        if (error == EBADF) {
            host->log(host, PMTAP_E_GONE,
                      "the program closed the node's counters; their samples end early");
            pmtap_cpu_stop_gauge(gauge);
        }
        if (error)
            return;
        total += meter->total;
        was_scaled |= meter->was_scaled;
    }
    if (was_scaled && !gauge->is_estimate)
        turn_to_estimates(host, gauge);
    gauge->total = total;
    gauge->sample_ns = host->now_ns();
    emit(host, gauge);
}
