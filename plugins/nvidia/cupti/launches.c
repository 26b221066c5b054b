/* The driver's callbacks give a launch's correlation id on the launching thread, where the host can
 * name the region. That is cheaper than CUPTI's external correlation, which needs a call at every
 * region edge and two more records for each launch. */
#include "launches.h"

#include "counters.h"
#include "origins.h"
#include "tracks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { CALLBACK_LIMIT = 2048 };
enum role { UNHEARD, KERNEL, GRAPH, TRANSFER, CAPTURE_BEGIN, CAPTURE_END };

static struct {
    const pmtap_host *host;
    CUpti_SubscriberHandle subscriber;
    void (*on_first)(void);
    uint8_t roles[CALLBACK_LIMIT];
    bool are_enabled;
    atomic_bool is_ignoring;
    _Atomic uint32_t state;
    _Atomic int captures;
    _Atomic uint64_t kernel_count;
} launches;

/* The default model would allocate at a thread's first use. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uint64_t begin_ns, token;
    struct meter *meter; /* held until the call returns */
    uint32_t correlation;
    uint8_t deafness, captures;
} own;

void launches_deafen(void)
{
    own.deafness++;
}

void launches_listen(void)
{
    own.deafness--;
}

/* By name, so that calls newer than our headers are heard too. */
static enum role role_of(const char *name)
{
    static const struct {
        const char *prefix;
        enum role role;
    } prefixes[] = {{"cuLaunchHostFunc", UNHEARD},
                    {"cuLaunch", KERNEL},
                    {"cuGraphLaunch", GRAPH},
                    {"cuMemcpy", TRANSFER},
                    {"cuMemset", TRANSFER},
                    {"cuStreamBeginCapture", CAPTURE_BEGIN},
                    {"cuStreamEndCapture", CAPTURE_END}};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(name, prefixes[i].prefix, strlen(prefixes[i].prefix)) == 0)
            return prefixes[i].role;
    }
    return UNHEARD;
}

static void first_launch(void)
{
    launches_deafen();
    tracks_learn_devices();
    launches_listen();
    launches.on_first();
}

static void enter(enum role role, const CUpti_CallbackData *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const pmtap_host *host = launches.host;
    uint32_t state = launches.state;
    if (state == PMTAP_PHASE_IDLE || own.meter)
        return;
    pthread_once(&once, first_launch);
    uint64_t token = host->token(host, 0);
    origins_keep(call->correlationId, state == PMTAP_PHASE_ACTIVE ? token : ORIGIN_HIDDEN);
    if (counters_mode() != COUNTERS_OFF && !own.captures) {
        launches_deafen();
        own.meter = counters_before(
            &(struct launch){.context = call->context,
                             .kernel = role == KERNEL && call->symbolName ? call->symbolName : NULL,
                             .is_graph = role == GRAPH,
                             .token = token,
                             .correlation = call->correlationId});
        launches_listen();
    }
    own.correlation = call->correlationId;
    own.token = token;
    own.begin_ns = state == PMTAP_PHASE_ACTIVE ? host->now_ns() : 0;
}

static bool has_succeeded(const CUpti_CallbackData *call)
{
    return call->functionReturnValue &&
           *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS;
}

static void leave(enum role role, const CUpti_CallbackData *call)
{
    const pmtap_host *host = launches.host;
    if (own.correlation != call->correlationId)
        return;
    if (own.meter)
        counters_after(own.meter, has_succeeded(call));
    if (own.begin_ns && has_succeeded(call)) {
        if (role == KERNEL && !launches.captures)
            atomic_fetch_add_explicit(&launches.kernel_count, 1, memory_order_relaxed);
        host->emit(host, &(pmtap_record){.size = sizeof(pmtap_record),
                                         .kind = PMTAP_RECORD_LINK,
                                         .begin_ns = own.begin_ns,
                                         .end_ns = host->now_ns(),
                                         .name = host->intern(host, call->functionName,
                                                              strlen(call->functionName)),
                                         .token = own.token,
                                         .correlation = call->correlationId});
    }
    own.meter = NULL;
    own.begin_ns = 0;
}

/* Captured calls launch nothing, and reading counters would break the capture. A capture that has
 * gone wrong ends too, with an error of its own. */
static void follow_capture(enum role role, const CUpti_CallbackData *call)
{
    bool is_entering = call->callbackSite == CUPTI_API_ENTER;
    int change = 0;
    if (role == CAPTURE_BEGIN)
        change = is_entering ? 1 : -!has_succeeded(call);
    else if (!is_entering)
        change = -(launches.captures > 0);
    if (!change)
        return;
    launches.captures += change;
    own.captures += change > 0 || own.captures ? change : 0;
    launches_deafen();
    counters_suspend(change);
    launches_listen();
}

static void dispatch(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        launches_deafen();
        counters_end_context(((const CUpti_ResourceData *)data)->context);
        launches_listen();
    }
    enum role role =
        domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CALLBACK_LIMIT ? launches.roles[id] : UNHEARD;
    if (role == CAPTURE_BEGIN || role == CAPTURE_END)
        follow_capture(role, call);
    else if (role != UNHEARD && call->callbackSite == CUPTI_API_ENTER)
        enter(role, call);
    else if (role != UNHEARD)
        leave(role, call);
}

static void CUPTIAPI hear(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void *data)
{
    (void)unused;
    int saved_errno = errno;
    if (!own.deafness && !launches.is_ignoring)
        dispatch(domain, id, data);
    errno = saved_errno;
}

static void enable(bool is_on, enum role first, enum role last)
{
    for (CUpti_CallbackId id = 0; id < CALLBACK_LIMIT; id++) {
        if (launches.roles[id] >= first && launches.roles[id] <= last)
            cupti.EnableCallback(is_on, launches.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

bool launches_subscribe(const pmtap_host *host, void (*on_first)(void), struct problem *problem)
{
    launches.host = host;
    launches.on_first = on_first;
    launches.state = PMTAP_PHASE_IDLE;
    launches.is_ignoring = launches.are_enabled = false;
    if (!CUPTI_CALL(problem, Subscribe, &launches.subscriber, hear, NULL))
        return false;
    for (CUpti_CallbackId id = 1; id < CALLBACK_LIMIT; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name)
            launches.roles[id] = (uint8_t)role_of(name);
    }
    enable(true, CAPTURE_BEGIN, CAPTURE_END);
    cupti.EnableCallback(true, launches.subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                         CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    return true;
}

void launches_unsubscribe(void)
{
    cupti.Unsubscribe(launches.subscriber);
}

void launches_follow(uint32_t state)
{
    /* A call that holds a meter must be heard returning. */
    bool is_on =
        state != PMTAP_PHASE_IDLE || (launches.are_enabled && counters_mode() != COUNTERS_OFF);
    launches.state = state;
    if (is_on != launches.are_enabled)
        enable(is_on, KERNEL, TRANSFER);
    launches.are_enabled = is_on;
}

void launches_ignore(void)
{
    launches.is_ignoring = true;
}

uint64_t launches_kernel_count(void)
{
    return launches.kernel_count;
}
