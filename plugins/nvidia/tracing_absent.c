/* Takes the place of cupti/ in a build without NVIDIA's headers, and says so. */
#include "device_tracing.h"
#include "region_ends.h"

#define CAUSE "this pmtap was built without CUPTI's headers"
#define CURE "build it again with `scons CUDA=PREFIX`, for a CUDA toolkit of 12.6 or later"

int tracing_check(const pmtap_host *host)
{
    if (!tracing_is_wanted(host))
        return PMTAP_OK;
    host->log(host, PMTAP_E_UNSUPPORTED, NOT_TRACED ": " CAUSE "; " CURE);
    return PMTAP_E_UNSUPPORTED;
}

void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host, (void)key, (void)offer, (void)listener;
}

void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    tell(listener, "activity", PMTAP_E_UNSUPPORTED, CAUSE, CURE);
    tell(listener, "counters", PMTAP_E_UNSUPPORTED, CAUSE, CURE);
    tell(listener, "sampling", PMTAP_E_UNSUPPORTED, CAUSE, CURE);
}

int tracing_open(const pmtap_host *host)
{
    return tracing_check(host);
}

void tracing_phase(uint32_t state)
{
    (void)state;
}

uint64_t tracing_poll(uint64_t now_ns)
{
    (void)now_ns;
    return 0;
}

void tracing_flush(void)
{
}

void tracing_close(void)
{
}

void tracing_forked(void)
{
}

bool tracing_wants_region_ends(void)
{
    return false;
}

void tracing_region_end(uint64_t token)
{
    (void)token;
}
