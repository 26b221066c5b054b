#include "device_backend.h"

#include <string.h>

struct halves {
    bool has_telemetry, has_tracing;
    uint64_t telemetry_due_ns; /* 0: never again */
};

int device_backend_check(const pmtap_host *host)
{
    const int tracing = tracing_check(host), telemetry = telemetry_check(host);
    return telemetry == PMTAP_E_CONFIG || tracing >= 0 ? telemetry : tracing;
}

int device_backend_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "devices") == 0)
        telemetry_list_devices(host, offer, listener);
    else
        tracing_list(host, key, offer, listener);
    return PMTAP_OK;
}

void device_backend_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    telemetry_diagnose(host, tell, listener);
    tracing_diagnose(host, tell, listener);
}

int device_backend_open(const pmtap_host *host, void **self)
{
    static struct halves halves;
    const int telemetry = telemetry_open(host), tracing = tracing_open(host);
    const bool wants_tracing = tracing_is_wanted(host);
    halves.has_telemetry = telemetry >= 0;
    halves.has_tracing = wants_tracing && tracing >= 0;
    halves.telemetry_due_ns = halves.has_telemetry;
    *self = &halves;
    return halves.has_telemetry || !wants_tracing ? telemetry : tracing;
}

void device_backend_phase(void *self, const pmtap_phase *now)
{
    const struct halves *halves = self;
    if (halves->has_tracing)
        tracing_phase(now->state);
}

void device_backend_start(void *self)
{
    const struct halves *halves = self;
    if (halves->has_telemetry)
        telemetry_start();
}

/* 0 is never. */
static uint64_t earlier_deadline(uint64_t first_ns, uint64_t second_ns)
{
    return !first_ns || (second_ns && second_ns < first_ns) ? second_ns : first_ns;
}

uint64_t device_backend_poll(void *self, uint64_t now_ns)
{
    struct halves *halves = self;
    if (halves->telemetry_due_ns && now_ns >= halves->telemetry_due_ns)
        halves->telemetry_due_ns = telemetry_poll();
    const uint64_t tracing_due_ns = halves->has_tracing ? tracing_poll(now_ns) : 0;
    return earlier_deadline(tracing_due_ns, halves->telemetry_due_ns);
}

void device_backend_flush(void *self)
{
    const struct halves *halves = self;
    if (halves->has_tracing)
        tracing_flush();
    if (halves->has_telemetry)
        telemetry_flush();
}

void device_backend_close(void *self)
{
    const struct halves *halves = self;
    if (halves->has_tracing)
        tracing_close();
    if (halves->has_telemetry)
        telemetry_close();
}

void device_backend_forked(void *self)
{
    (void)self;
    tracing_forked();
}
