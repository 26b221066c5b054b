/* Kernels, copies and hardware counters, through rocprofiler-sdk. Each function serves the callback
 * of its name. */
#ifndef PMTAP_AMD_TRACING_H
#define PMTAP_AMD_TRACING_H

#include <pmtap_plugin.h>
#include <stdbool.h>

#define NOT_TRACED "kernels are not traced"

int tracing_check(const pmtap_host *host);
void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);
void tracing_launch(const pmtap_host *host, pmtap_offer set, void *listener);

/* Fails, with the reason logged, if tracing is wanted and cannot work. Call the rest only if it is
 * wanted. */
int tracing_open(const pmtap_host *host);
void tracing_phase(uint32_t state);
uint64_t tracing_poll(uint64_t now_ns);
void tracing_flush(void);
void tracing_close(void);
void tracing_forked(void);

bool tracing_is_wanted(const pmtap_host *host);

#endif
