/* The fake CUPTI's subscription, and what it leaves to the real one. */
#include "inside.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static struct {
    _Atomic(CUpti_CallbackFunc) callback;
    atomic_bool is_enabled[CUPTI_DRIVER_TRACE_CBID_SIZE], hears_destruction, has_refused;
    void *real;
} subscription;

static void load_real(void)
{
    dlopen(REAL_DIRECTORY "/libnvperf_host.so", RTLD_LAZY);
    subscription.real = dlopen(REAL_DIRECTORY "/libcupti.so", RTLD_NOW | RTLD_LOCAL);
    if (!subscription.real)
        fake_trap(dlerror());
}

void *real_function(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_real);
    return dlsym(subscription.real, name);
}

CUptiResult admit(const char *function)
{
    const char *failing = getenv("FAKE_CUPTI_FAIL");
    size_t length = strlen(function);
    int driver_version;
    if (cuDriverGetVersion(&driver_version) != CUDA_SUCCESS)
        fake_trap("without a driver, CUPTI overflows the stack");
    if (subscription.has_refused)
        fake_trap("a call of CUPTI after it named another subscriber");
    if (!failing || strncmp(failing, function, length) != 0 || failing[length] != '=')
        return CUPTI_SUCCESS;
    CUptiResult result = (CUptiResult)strtol(failing + length + 1, NULL, 10);
    if ((int)result < 0)
        pause();
    subscription.has_refused = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return result;
}

uint32_t fake_version(void)
{
    const char *given = getenv("FAKE_CUPTI_VERSION");
    return given ? (uint32_t)strtoul(given, NULL, 10) : CUPTI_API_VERSION;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    ADMIT();
    *version = fake_version();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    ADMIT();
    *deviceId = context->ordinal;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    return REAL(cuptiGetResultString)(result, str);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    ADMIT();
    return REAL(cuptiGetCallbackName)(domain, cbid, name);
}

static void on_call(struct fake_call *call)
{
    CUpti_CallbackFunc callback = subscription.is_enabled[call->id] ? subscription.callback : NULL;
    uint64_t scratch = 0;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionReturnValue = &call->result,
                               .symbolName = call->kernel,
                               .context = call->context,
                               .correlationData = &scratch,
                               .correlationId = call->correlation};
    if (callback) {
        REAL(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data.functionName);
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data);
    }
    if (!call->result && !call->is_captured && call->duration_ns) {
        activity_record(call);
        counters_count(call);
    }
    data.callbackSite = CUPTI_API_EXIT;
    if (callback)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data);
}

static void on_destroy(CUcontext context)
{
    CUpti_CallbackFunc callback = subscription.callback;
    if (callback && subscription.hears_destruction)
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                 &(CUpti_ResourceData){.context = context});
    counters_destroy(context);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    static const struct fake_tool tool = {on_call, on_destroy};
    (void)userdata;
    ADMIT();
    if (subscription.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscription.callback = callback;
    *subscriber = (CUpti_SubscriberHandle)&subscription;
    fake_cuda_attach(&tool);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    ADMIT();
    subscription.callback = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    ADMIT();
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid < CUPTI_DRIVER_TRACE_CBID_SIZE)
        subscription.is_enabled[cbid] = enable;
    else if (cbid == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        subscription.hears_destruction = enable;
    return CUPTI_SUCCESS;
}

#define FORWARD(function, Params)                     \
    CUptiResult function(__typeof__(Params) *pParams) \
    {                                                 \
        ADMIT();                                      \
        return REAL(function)(pParams);               \
    }
FORWARD(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params)
FORWARD(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params)
FORWARD(cuptiProfilerHostGetMetricProperties, CUpti_Profiler_Host_GetMetricProperties_Params)
FORWARD(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params)
FORWARD(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params)
FORWARD(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params)
FORWARD(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params)
FORWARD(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params)
