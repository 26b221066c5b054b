#include "runtime.h"

#include "devices.h"
#include "library.h"

#include <dlfcn.h>

enum { MILLISECOND_NS = 1000000 };

static bool bind(const char *name, void *place)
{
    void *library = library_if_loaded("libascendcl.so");
    return library && symbol_bind(library, name, place);
}

bool runtime_listen(hook_listener *listener, uint64_t *devices)
{
    __typeof__(pmtap_ascend_listen) *listen;
    if (!symbol_bind(RTLD_DEFAULT, HOOK_LISTEN, &listen))
        return false;
    *devices = listen(listener);
    return true;
}

uint64_t runtime_current_device(void)
{
    int (*get_device)(int32_t *);
    int32_t index = -1;
    bool has_one = bind("aclrtGetDevice", &get_device) && get_device(&index) == 0 && index >= 0 &&
                   index < HOOK_DEVICE_LIMIT;
    return has_one ? UINT64_C(1) << index : 0;
}

void runtime_identify(uint64_t devices)
{
    int (*get_logic_id)(int32_t, int32_t *);
    bool can_ask = devices && bind("aclrtGetLogicDevIdByUserDevId", &get_logic_id);
    for (int32_t index = 0; index < HOOK_DEVICE_LIMIT; index++) {
        int32_t logic_id;
        if (!(devices >> index & 1))
            continue;
        if (!can_ask || get_logic_id(index, &logic_id) != 0)
            logic_id = devices_logic_id((uint32_t)index);
        devices_learn((uint32_t)index, logic_id);
    }
}

/* Never without a limit: a collective may be waiting for a rank that has died. */
void runtime_synchronize(const pmtap_host *host)
{
    int (*synchronize)(int32_t milliseconds);
    if (!runtime_current_device())
        return;
    uint64_t patience_ms = host->patience_ns / MILLISECOND_NS + 1;
    if (!bind("aclrtSynchronizeDeviceWithTimeout", &synchronize) ||
        synchronize(patience_ms < INT32_MAX ? (int32_t)patience_ms : INT32_MAX) != 0)
        host->log(host, PMTAP_E_BUSY,
                  "kernels at the edge of a window may be missing: the device did not finish "
                  "within half of io_timeout, or this CANN cannot wait for it with a limit");
}
