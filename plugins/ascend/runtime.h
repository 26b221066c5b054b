/* The program's own copy of the ACL runtime. We never load or start it. */
#ifndef PMTAP_ASCEND_RUNTIME_H
#define PMTAP_ASCEND_RUNTIME_H

#include "hook.h"

#include <pmtap_plugin.h>
#include <stdbool.h>

/* False if the hook is not preloaded. Otherwise `devices` gets those that are in use. */
bool runtime_listen(hook_listener *listener, uint64_t *devices);

/* The bit of the calling thread's device; 0 if it has none. */
uint64_t runtime_current_device(void);

/* Asks which NPUs these indices mean, and has them sampled. */
void runtime_identify(uint64_t devices);

/* Waits for the calling thread's device, within the host's patience. */
void runtime_synchronize(const pmtap_host *host);

#endif
