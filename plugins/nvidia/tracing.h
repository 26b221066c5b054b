/* Kernels, copies and hardware counters, through CUPTI. Each function serves the callback of its
 * name. */
#ifndef PMTAP_NVIDIA_TRACING_H
#define PMTAP_NVIDIA_TRACING_H

#include <pmtap_plugin.h>
#include <stdbool.h>

int tracing_check(const pmtap_host *host);
void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

/* Fails, with the reason logged, if tracing is wanted and cannot work. */
int tracing_open(const pmtap_host *host);
void tracing_phase(uint32_t state);
uint64_t tracing_poll(uint64_t now_ns);
void tracing_flush(void);
void tracing_close(void);
void tracing_forked(void);

bool tracing_wants_region_ends(void);
void tracing_region_end(uint64_t token);

bool tracing_is_wanted(const pmtap_host *host);

#endif
