/* Chooses the mode that the settings ask for, and passes the callbacks on to it. */
#include "aclprof.h"
#include "counter_mode.h"
#include "device_tracing.h"
#include "preload.h"
#include "session.h"
#include "telemetry.h"

#include <string.h>

static const struct counter_modes counter_modes = {
    "ascend", "kernel", {[COUNTERS_KERNEL] = "a group of counters for each kernel"}};

static const struct mode *open_mode;

static bool wants_counters(const pmtap_host *host)
{
    return counter_mode_named(&counter_modes, host->option(host, "counters")) != COUNTERS_OFF;
}

static const struct mode *wanted_mode(const pmtap_host *host)
{
    return host->option_number(host, "activity") ? &activity_mode
           : wants_counters(host)                ? &counting_mode
                                                 : NULL;
}

static bool check_choice(const pmtap_host *host)
{
    if (!wants_counters(host) || wanted_mode(host) == &counting_mode)
        return counter_mode_check(&counter_modes, host);
    host->reject(host, "counters",
                 "ascend.counters cannot run with ascend.activity, for aclprof and msPTI lose "
                 "each other's data; turn activity off, as the counters bring their kernels",
                 NULL);
    return false;
}

int tracing_check(const pmtap_host *host)
{
    const struct mode *mode = wanted_mode(host);
    return !check_choice(host) ? PMTAP_E_CONFIG : mode ? mode->check(host) : PMTAP_OK;
}

void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host;
    if (strcmp(key, "counters") == 0) {
        counter_modes_offer(&counter_modes, offer, listener);
    } else if (strcmp(key, "groups") == 0) {
        for (const struct counter_group *group = counter_groups; group->name; group++)
            offer(listener, group->name, group->help);
    }
}

void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    activity_mode.diagnose(host, tell, listener);
    counting_mode.diagnose(host, tell, listener);
}

/* A preload costs every process of the job, so it needs a request or a driver. */
void tracing_launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    const struct mode *mode = wanted_mode(host);
    if (mode || telemetry_is_expected(host) ||
        (host->option_number(host, "telemetry") && telemetry_load(host).status == PMTAP_OK))
        preload_offer(host, mode == &activity_mode, set, listener);
}

int tracing_open(const pmtap_host *host)
{
    open_mode = NULL;
    if (!tracing_is_wanted(host))
        return PMTAP_OK;
    check_choice(host);
    const struct mode *mode = wanted_mode(host);
    const int status = mode ? mode->open(host) : PMTAP_E_CONFIG;
    if (status >= 0)
        open_mode = mode;
    return status;
}

const struct mode *tracing_mode(void)
{
    return open_mode;
}

void tracing_phase(uint32_t state)
{
    session_phase(state);
}

uint64_t tracing_poll(uint64_t now_ns)
{
    return open_mode->poll ? open_mode->poll(now_ns) : 0;
}

void tracing_flush(void)
{
    if (open_mode->flush)
        open_mode->flush();
}

void tracing_close(void)
{
    open_mode->close();
}

void tracing_forked(void)
{
    session_forked();
}
