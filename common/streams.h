/* The tracks of a plugin's streams or queues. The caller keeps to one thread at a time. */
#ifndef PMTAP_COMMON_STREAMS_H
#define PMTAP_COMMON_STREAMS_H

#include <pmtap_plugin.h>

/* The track "NOUN NUMBER" of a device, which is defined at its first use. After 256 of them, the
 * rest share one for each device. 0 if `device` is. */
pmtap_id streams_track(const pmtap_host *host, pmtap_id device, const char *noun, uint64_t number);

#endif
