/* The half of a device backend that records kernels, copies and counters; see device_backend.h. */
#ifndef PMTAP_COMMON_DEVICE_TRACING_H
#define PMTAP_COMMON_DEVICE_TRACING_H

#include <pmtap_plugin.h>
#include <stdbool.h>

#define NOT_TRACED "kernels are not traced"

/* Between flushes of the vendor's records: what a kill can cost. */
enum { TRACING_POLL_NS = 100000000 };

/* The plugin defines these. Each serves the callback of its name. */
int tracing_check(const pmtap_host *host);
void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);
void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);
void tracing_launch(const pmtap_host *host, pmtap_offer set, void *listener);

/* Called whether or not tracing is wanted. Open fails, with the reason logged, if it is wanted and
 * cannot work. */
int tracing_open(const pmtap_host *host);
void tracing_forked(void);

/* Called only if tracing is wanted and has opened. */
void tracing_phase(uint32_t state);
uint64_t tracing_poll(uint64_t now_ns);
void tracing_flush(void);
void tracing_close(void);

/* The rest is for the plugin to call. */

/* Whether `activity` or `counters` is other than off. */
bool tracing_is_wanted(const pmtap_host *host);

/* The value of a copy or fill, which the report knows by its name. */
pmtap_id tracing_describe_bytes(const pmtap_host *host);

/* Counts records that the vendor lost, if there are any; or a gap of unknown length. */
void tracing_lose(const pmtap_host *host, uint64_t count);
void tracing_lose_some(const pmtap_host *host);

/* Notes the activities whose launch was forgotten, if there are any. */
void tracing_tell_of_orphans(const pmtap_host *host, const char *backend, uint64_t count);

/* For an exit handler: the device may hang, and the program must still exit. So `end` runs on a
 * thread of its own, and is left running, with a warning and false, past the host's patience. */
bool tracing_end_at_exit(const pmtap_host *host, const char *library, void *(*end)(void *));

#endif
