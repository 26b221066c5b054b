/* A fake libcuda. */
#include "fake.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { DEVICES = 4 };
enum stage { COLD, INJECTING, UP, DOWN };

static struct {
    _Atomic enum stage stage;
    pid_t owner;
    _Atomic(const struct fake_tool *) tool;
    _Atomic uint32_t correlation;
    _Atomic int captures;
    char chips[DEVICES][16];
    int device_count;
    struct CUctx_st contexts[DEVICES];
} cuda;

static _Thread_local __attribute__((tls_model("initial-exec"))) CUcontext current, pushed_over;

static void shut_down(void)
{
    cuda.stage = DOWN;
}

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = NULL;
    if (library)
        *(void **)&initialize = dlsym(library, "InitializeInjection");
    if (initialize && initialize() != 1)
        fake_trap("the injection failed");
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    if (cuda.stage == INJECTING)
        fake_trap("cuInit within the injection deadlocks");
    if (cuda.stage != COLD)
        return cuda.owner == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    const char *chips = getenv("FAKE_CUDA_CHIPS");
    chips = chips ? chips : "GH100";
    for (int length; cuda.device_count < DEVICES && (length = (int)strcspn(chips, ","));) {
        cuda.contexts[cuda.device_count].ordinal = (uint32_t)cuda.device_count;
        snprintf(cuda.chips[cuda.device_count++], sizeof *cuda.chips, "%.*s", length, chips);
        chips += length + (chips[length] == ',');
    }
    if (!cuda.device_count)
        return CUDA_ERROR_NO_DEVICE;
    cuda.stage = INJECTING;
    inject();
    cuda.owner = getpid();
    cuda.stage = UP;
    atexit(shut_down);
    return CUDA_SUCCESS;
}

static CUresult state(void)
{
    return cuda.stage == UP     ? CUDA_SUCCESS
           : cuda.stage == DOWN ? CUDA_ERROR_DEINITIALIZED
                                : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDriverGetVersion(int *version)
{
    const char *given = getenv("FAKE_CUDA_VERSION");
    *version = given ? (int)strtol(given, NULL, 10) : 13000;
    return *version ? CUDA_SUCCESS : CUDA_ERROR_STUB_LIBRARY;
}

CUresult cuDeviceGetCount(int *count)
{
    if (!state())
        *count = cuda.device_count;
    return state();
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return state();
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    snprintf(name, (size_t)length, "fake %s", cuda.chips[device]);
    return state();
}

/* As the fake NVML has them. */
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    memset(uuid, 0x11 * (device + 1), sizeof *uuid);
    return state();
}

CUresult cuCtxPushCurrent_v2(CUcontext ctx)
{
    pushed_over = current;
    current = ctx;
    return state();
}

CUresult cuCtxPopCurrent_v2(CUcontext *pctx)
{
    *pctx = current;
    current = pushed_over;
    return state();
}

CUresult cuCtxSynchronize(void)
{
    if (cuda.captures)
        fake_trap("a synchronisation breaks the program's capture");
    return state();
}

void fake_cuda_attach(const struct fake_tool *tool)
{
    cuda.tool = tool;
}

void fake_cuda_set_device(uint32_t ordinal)
{
    current = &cuda.contexts[ordinal];
}

void fake_cuda_call(struct fake_call call)
{
    const struct fake_tool *tool = cuda.tool;
    current = call.context = current ? current : cuda.contexts;
    call.correlation = ++cuda.correlation;
    call.is_captured = cuda.captures;
    if (call.id == CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture)
        cuda.captures--;
    if (tool)
        tool->call(&call);
    if (call.id == CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2)
        cuda.captures++;
}

void fake_cuda_reset(void)
{
    const struct fake_tool *tool = cuda.tool;
    if (tool)
        tool->destroy(current);
}

CUcontext fake_cuda_context(void)
{
    return current;
}

const char *fake_cuda_chip(size_t ordinal)
{
    return cuda.chips[ordinal];
}

bool fake_cuda_is_up(void)
{
    return cuda.stage == UP;
}

bool fake_cuda_is_capturing(void)
{
    return cuda.captures;
}
