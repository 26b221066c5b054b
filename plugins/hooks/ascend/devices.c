/* Preloaded, this sees a program take and give up its Ascend devices. It starts recording in one
 * that does not link pmtap, and tells the backend, whose profilers must start after a device is
 * selected and stop before it is reset. */
#include "../../ascend/hook.h"
#include "../injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

enum { ACL_OK = 0, ACL_E_UNINITIALIZED = 100001 };

EXPORTED int aclrtSetDevice(int32_t index);
EXPORTED int aclrtCreateContext(void **context, int32_t index);
EXPORTED int aclrtResetDevice(int32_t index);
EXPORTED int aclrtResetDeviceForce(int32_t index);
EXPORTED int aclFinalize(void);

static hook_listener *_Atomic listener;
static atomic_int holds[HOOK_DEVICE_LIMIT];

/* Python loads the runtime with RTLD_LOCAL, where RTLD_NEXT does not look. */
static void *next(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    void *runtime = function ? NULL : dlopen("libascendcl.so", RTLD_LAZY | RTLD_NOLOAD);
    if (runtime) {
        function = dlsym(runtime, name);
        dlclose(runtime);
    }
    dlerror();
    return function;
}

#define NEXT(name, ...)                                      \
    __extension__({                                          \
        __typeof__(name) *call;                              \
        *(void **)&call = next(#name);                       \
        call ? call(__VA_ARGS__) : (int)ACL_E_UNINITIALIZED; \
    })

static uint64_t held_devices(void)
{
    uint64_t devices = 0;
    for (int index = 0; index < HOOK_DEVICE_LIMIT; index++)
        devices |= (uint64_t)(holds[index] > 0) << index;
    return devices;
}

uint64_t pmtap_ascend_listen(hook_listener *new_listener)
{
    listener = new_listener;
    return held_devices();
}

static void tell(void)
{
    hook_listener *hear = listener;
    if (hear)
        hear(held_devices());
}

/* Before the device is selected, or msPTI may never learn of it. */
static void start(void)
{
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    int saved_errno = errno;
    if (!atomic_flag_test_and_set(&has_started))
        start_unless_linked();
    errno = saved_errno;
}

static bool is_index(int32_t index)
{
    return index >= 0 && index < HOOK_DEVICE_LIMIT;
}

static int take(int32_t index, int result)
{
    if (result == ACL_OK && is_index(index) && holds[index]++ == 0)
        tell();
    return result;
}

int aclrtSetDevice(int32_t index)
{
    start();
    return take(index, NEXT(aclrtSetDevice, index));
}

int aclrtCreateContext(void **context, int32_t index)
{
    start();
    int result = NEXT(aclrtCreateContext, context, index);
    return is_index(index) && holds[index] ? result : take(index, result);
}

/* The runtime counts a device's selections, and frees it at as many resets. */
int aclrtResetDevice(int32_t index)
{
    if (is_index(index) && holds[index] > 0 && --holds[index] == 0)
        tell();
    return NEXT(aclrtResetDevice, index);
}

int aclrtResetDeviceForce(int32_t index)
{
    if (is_index(index) && atomic_exchange(&holds[index], 0) > 0)
        tell();
    return NEXT(aclrtResetDeviceForce, index);
}

int aclFinalize(void)
{
    bool has_any = held_devices();
    for (int index = 0; index < HOOK_DEVICE_LIMIT; index++)
        holds[index] = 0;
    if (has_any)
        tell();
    return NEXT(aclFinalize);
}
