/* The sensors of the devices, through NVML. Each function serves the callback of its name. */
#ifndef PMTAP_NVIDIA_TELEMETRY_H
#define PMTAP_NVIDIA_TELEMETRY_H

#include <pmtap_plugin.h>

int telemetry_check(const pmtap_host *host);
void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener);
void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

/* Fails, with the reason logged, if there is no driver. It does not wait for one. */
int telemetry_open(const pmtap_host *host);
void telemetry_start(void);
uint64_t telemetry_poll(uint64_t now_ns);
void telemetry_flush(void);
void telemetry_close(void);

#endif
