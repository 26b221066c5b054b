/* Each time shows which clock it is on. CUPTI, for one, is given ours, but some versions keep to
 * CLOCK_REALTIME for a context that was there first, and another profiler can replace it. */
#include "device_clock.h"

#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

/* Device times are interpolated, so a good one may lie a little outside. */
struct window clock_window(const pmtap_host *host, uint64_t since_ns)
{
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    uint64_t now_ns = host->now_ns();
    return (struct window){since_ns > SECOND_NS ? since_ns - SECOND_NS : 1, now_ns + SECOND_NS,
                           (uint64_t)real.tv_sec * SECOND_NS + (uint64_t)real.tv_nsec - now_ns};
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
