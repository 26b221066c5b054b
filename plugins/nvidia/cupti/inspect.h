/* Besides tracing_check, tracing_list and tracing_diagnose, which run in the pmtap command. */
#ifndef PMTAP_NVIDIA_INSPECT_H
#define PMTAP_NVIDIA_INSPECT_H

#include <pmtap_plugin.h>

/* CUPTI 13 holds one buffer for each thread that launches, so they are many and small. */
enum { POOL_BUFFER_BYTES = 256 << 10 };

/* The buffers that nvidia.buffer_size makes. A bad size is rejected, and the nearest good one used.
 */
size_t inspect_buffer_count(const pmtap_host *host);

#endif
