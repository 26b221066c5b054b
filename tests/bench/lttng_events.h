/* The cheapest events that can stand for a region: each holds only a number for its name.
 * LTTng includes this file several times. */
#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER bench
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(PMTAP_BENCH_LTTNG_EVENTS_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define PMTAP_BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

TRACEPOINT_EVENT(bench, begin, TP_ARGS(int, region), TP_FIELDS(ctf_integer(int, region, region)))
TRACEPOINT_EVENT(bench, end, TP_ARGS(int, region), TP_FIELDS(ctf_integer(int, region, region)))

#endif

#include <lttng/tracepoint-event.h>
