/* Puts a vendor's times, of CLOCK_MONOTONIC or CLOCK_REALTIME, on the host's clock. */
#ifndef PMTAP_COMMON_DEVICE_CLOCK_H
#define PMTAP_COMMON_DEVICE_CLOCK_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* The stretch in which a time can lie. Take it after the vendor has handed the times over. */
struct window {
    uint64_t first_ns, last_ns, realtime_lead_ns;
};

struct window clock_window(const pmtap_host *host, uint64_t since_ns);

/* False, leaving `record` alone, if the times are missing, reversed or on some other clock. */
bool clock_place(const struct window *window, uint64_t begin, uint64_t end, pmtap_record *record);

#endif
