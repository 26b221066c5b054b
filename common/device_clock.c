/* Each time shows which clock it is on. CUPTI, for one, is given ours, but some versions keep to
 * CLOCK_REALTIME for a context that was there first, and another profiler can replace it. */
#include "device_clock.h"

#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

/* An interruption between two readings would shift all times, so the closest of three counts. */
static uint64_t realtime_lead(const pmtap_host *host)
{
    uint64_t lead_ns = 0, narrowest_ns = UINT64_MAX;
    for (int tries = 0; tries < 3; tries++) {
        struct timespec real;
        const uint64_t before_ns = host->now_ns();
        clock_gettime(CLOCK_REALTIME, &real);
        const uint64_t after_ns = host->now_ns();
        if (after_ns - before_ns < narrowest_ns) {
            narrowest_ns = after_ns - before_ns;
            lead_ns = (uint64_t)real.tv_sec * SECOND_NS + (uint64_t)real.tv_nsec - after_ns;
        }
    }
    return lead_ns;
}

/* Device times are interpolated, so a good one may lie a little outside. */
struct window clock_window(const pmtap_host *host, uint64_t since_ns)
{
    return (struct window){since_ns > SECOND_NS ? since_ns - SECOND_NS : 1,
                           host->now_ns() + SECOND_NS, realtime_lead(host)};
}

bool clock_place(const struct window *window, uint64_t begin, uint64_t end, pmtap_record *record)
{
    uint64_t lead = begin > window->last_ns ? window->realtime_lead_ns : 0;
    if (end < begin || begin - lead < window->first_ns || begin < lead ||
        end - lead > window->last_ns)
        return false;
    record->begin_ns = begin - lead;
    record->end_ns = end - lead;
    return true;
}
