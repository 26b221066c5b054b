/* The sensors of the devices, from amdgpu's sysfs. Each function serves the callback of its name.
 * No descriptor is kept, so a fork needs no care. */
#ifndef PMTAP_AMD_TELEMETRY_H
#define PMTAP_AMD_TELEMETRY_H

#include <pmtap_plugin.h>

int telemetry_check(const pmtap_host *host);
void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener);
void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

/* Fails, with the reason logged, if there is no driver. It asks no device. */
int telemetry_open(const pmtap_host *host);
void telemetry_start(void);
uint64_t telemetry_poll(uint64_t now_ns);
void telemetry_flush(void);
void telemetry_close(void);
uint64_t telemetry_bytes_read(void);

#endif
