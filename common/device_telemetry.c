#include "device_telemetry.h"
#include "interval.h"

#include <stdio.h>

enum { SHORTEST_INTERVAL_NS = 10000000 };

bool telemetry_is_expected(const pmtap_host *host)
{
    return !(host->flags & PMTAP_HOST_CHOSEN_BY_AUTO) && host->option_number(host, "telemetry");
}

int telemetry_tell_missing(const pmtap_host *host, struct problem problem)
{
    const int status = problem.status;
    if (host->flags & PMTAP_HOST_CHOSEN_BY_AUTO)
        problem.status = PMTAP_OK;
    if (status < 0)
        problem_log(&problem, host, "telemetry is missing");
    return status;
}

void telemetry_offer_device(pmtap_offer offer, void *listener, const char *name, const char *model,
                            const char *uuid, const char *remark)
{
    char help[512];
    snprintf(help, sizeof help, "%s%s%s%s%s", model, *model ? ", " : "", uuid, remark ? ", " : "",
             remark ? remark : "");
    offer(listener, name, help);
}

int pace_check(const pmtap_host *host, const char *backend)
{
    return interval_check(host, backend, SHORTEST_INTERVAL_NS);
}

bool pace_open(struct pace *pace, const pmtap_host *host, const char *backend)
{
    if (!host->option_number(host, "telemetry")) {
        host->log(host, PMTAP_OK, "telemetry is off");
        return false;
    }
    *pace = (struct pace){.host = host, .interval_ns = SHORTEST_INTERVAL_NS};
    if (pace_check(host, backend) == PMTAP_OK)
        pace->interval_ns = host->option_number(host, "interval");
    return true;
}

void pace_end_round(struct pace *pace)
{
    pace->sampled_ns = pace->host->now_ns();
}

uint64_t pace_deadline(const struct pace *pace)
{
    return pace->interval_ns < UINT64_MAX - pace->sampled_ns ? pace->sampled_ns + pace->interval_ns
                                                             : 0;
}

bool pace_is_fresh(const struct pace *pace)
{
    return pace->host->now_ns() - pace->sampled_ns < SHORTEST_INTERVAL_NS;
}
