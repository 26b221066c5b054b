/* What `pmtap run` adds to LD_PRELOAD. */
#ifndef PMTAP_ASCEND_PRELOAD_H
#define PMTAP_ASCEND_PRELOAD_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* Our hook, and msPTI behind it if that is wanted; both after what the user preloads. */
void preload_offer(const pmtap_host *host, bool wants_mspti, pmtap_offer set, void *listener);

#endif
