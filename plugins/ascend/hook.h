/* How the preloaded hook, plugins/hooks/ascend, tells the backend what the program does with
 * its devices. */
#ifndef PMTAP_ASCEND_HOOK_H
#define PMTAP_ASCEND_HOOK_H

#include <stdint.h>

enum { HOOK_DEVICE_LIMIT = 64 };

/* Called on the program's thread with a bit for each index of the runtime that is in use: after
 * one has been taken, and before one is given up. */
typedef void hook_listener(uint64_t devices);

/* Returns the devices that are in use now. */
#define HOOK_LISTEN "pmtap_ascend_listen"
__attribute__((visibility("default"))) uint64_t pmtap_ascend_listen(hook_listener *listener);

#endif
