/* The callbacks of a backend for a vendor's devices. They join two halves, either of which works
 * without the other. Each plugin links its own copy of this, and defines both halves. */
#ifndef PMTAP_COMMON_DEVICE_BACKEND_H
#define PMTAP_COMMON_DEVICE_BACKEND_H

#include "device_telemetry.h"
#include "device_tracing.h"

int device_backend_check(const pmtap_host *host);
int device_backend_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
void device_backend_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);
int device_backend_open(const pmtap_host *host, void **self);
void device_backend_phase(void *self, const pmtap_phase *now);
void device_backend_start(void *self);
uint64_t device_backend_poll(void *self, uint64_t now_ns);
void device_backend_flush(void *self);
void device_backend_close(void *self);
void device_backend_forked(void *self);

/* Members of a pmtap_backend. Open and close are left to the plugin, which may add to ours. */
#define DEVICE_BACKEND_MEMBERS                                                                    \
    .size = sizeof(pmtap_backend), .abi_major = PMTAP_ABI_MAJOR, .version = PMTAP_VERSION,        \
    .check = device_backend_check, .list = device_backend_list,                                   \
    .diagnose = device_backend_diagnose, .launch = tracing_launch, .phase = device_backend_phase, \
    .start = device_backend_start, .poll = device_backend_poll, .flush = device_backend_flush,    \
    .forked = device_backend_forked

#endif
