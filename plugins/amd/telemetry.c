#include "telemetry.h"

int telemetry_check(const pmtap_host *host)
{
    (void)host;
    return PMTAP_OK;
}

void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    (void)host, (void)offer, (void)listener;
}

void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    tell(listener, "telemetry", PMTAP_E_UNSUPPORTED, "not implemented yet", NULL);
}

int telemetry_open(const pmtap_host *host)
{
    host->log(host, PMTAP_OK, "telemetry is not implemented yet");
    return PMTAP_E_UNSUPPORTED;
}

void telemetry_start(void)
{
}

uint64_t telemetry_poll(uint64_t now_ns)
{
    (void)now_ns;
    return 0;
}

void telemetry_flush(void)
{
}

void telemetry_close(void)
{
}

uint64_t telemetry_bytes_read(void)
{
    return 0;
}
