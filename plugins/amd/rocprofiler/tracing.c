/* The life of tracing in a program: its start, the schedule's windows, flushes and the exit. */
#include "counters.h"
#include "device_tracing.h"
#include "kernels.h"
#include "library.h"
#include "records.h"
#include "registration.h"
#include "sampler.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* How long results may lag at the end. Naps are counted, since time also passes while we are
 * descheduled, and the SDK perhaps with us. */
enum { NAP_NS = 1000000, MOST_IDLE_NAPS = 100 };

static struct {
    const pmtap_host *host;
    struct registrant registrant;
    /* Two locks, so that a step never waits for a flush. Take `flushing` first. */
    pthread_mutex_t switching, flushing;
    const struct services *_Atomic services; /* once they work */
    uint32_t state;
    bool is_running, has_begun, has_failed, guards_exit;
    uint64_t interval_ns, due_ns;
    atomic_bool is_sampling, has_ended, is_forked;
} tracing = {.switching = PTHREAD_MUTEX_INITIALIZER, .flushing = PTHREAD_MUTEX_INITIALIZER};

static void take_up_counters(const struct services *services)
{
    enum counter_mode mode = tracing.registrant.mode;
    if (mode == COUNTERS_OFF)
        return;
    if (services->mode != mode)
        tracing.host->log(tracing.host, PMTAP_E_BUSY,
                          NOT_COUNTED ": HIP started before pmtap had read its settings; give "
                                      "amd.counters to `pmtap run`, or set PMTAP_AMD_COUNTERS");
    else if (services->of_counters.status < 0)
        problem_log(&services->of_counters, tracing.host, NOT_COUNTED);
    else if (mode == COUNTERS_KERNEL)
        counters_enable();
    else
        tracing.is_sampling = true;
}

static void fail(const struct problem *problem)
{
    tracing.has_failed = true;
    problem_log(problem, tracing.host, NOT_TRACED);
}

static void take_up_services(void)
{
    const struct services *services = registration_services();
    if (services && services->of_tracing.status < 0) {
        fail(&services->of_tracing);
    } else if (services) {
        take_up_counters(services);
        tracing.services = services;
    }
}

static void on_exit_begun(void);

/* The SDK tears its device counting down before it tells its tools. Registered once the runtime is
 * up, our exit handler runs before that. No device counts without it. */
static void turn_sampler(void)
{
    if (!tracing.guards_exit && records_counts().recorded)
        tracing.guards_exit = atexit(on_exit_begun) == 0;
    if (tracing.guards_exit)
        sampler_turn(tracing.host, tracing.state == PMTAP_PHASE_ACTIVE);
}

/* Warm-up pays the SDK's start-up costs, and its activities are thrown away. */
static void follow_state(void)
{
    if (!tracing.has_begun || tracing.has_failed || tracing.has_ended)
        return;
    if (!tracing.services)
        take_up_services();
    if (!tracing.services)
        return;
    struct problem problem;
    bool should_run = tracing.state != PMTAP_PHASE_IDLE;
    records_show(tracing.state == PMTAP_PHASE_ACTIVE);
    if (should_run && !tracing.is_running &&
        !SDK_CALL(&problem, start_context, tracing.services->context))
        fail(&problem);
    if (!should_run && tracing.is_running)
        sdk.stop_context(tracing.services->context);
    tracing.is_running = should_run && !tracing.has_failed;
    if (tracing.is_sampling)
        turn_sampler();
}

static void on_ready(void)
{
    if (tracing.is_forked)
        return;
    pthread_mutex_lock(&tracing.switching);
    follow_state();
    pthread_mutex_unlock(&tracing.switching);
}

void tracing_phase(uint32_t state)
{
    pthread_mutex_lock(&tracing.switching);
    tracing.has_begun = true;
    tracing.state = state;
    follow_state();
    pthread_mutex_unlock(&tracing.switching);
}

static uint64_t count_unrecorded(void)
{
    struct record_counts counts = records_counts();
    uint64_t explained = counts.recorded + counts.dropped;
    return counts.launched > explained ? counts.launched - explained : 0;
}

/* Records and counters can come after hipDeviceSynchronize has returned. A kernel that is still
 * running is not waited for. */
static void await_results(void)
{
    uint64_t least = UINT64_MAX;
    for (unsigned naps = 0;; naps++) {
        records_flush();
        uint64_t missing = count_unrecorded() + counters_outstanding();
        if (missing < least) {
            least = missing;
            naps = 0;
        }
        if (!missing || naps == MOST_IDLE_NAPS)
            return;
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    }
}

/* After this the SDK is not called again. */
static void *end(void *unused)
{
    pthread_mutex_lock(&tracing.flushing);
    pthread_mutex_lock(&tracing.switching);
    tracing.state = PMTAP_PHASE_IDLE;
    follow_state();
    bool is_first = !atomic_exchange(&tracing.has_ended, true);
    pthread_mutex_unlock(&tracing.switching);
    if (is_first && tracing.services)
        await_results();
    pthread_mutex_unlock(&tracing.flushing);
    return unused;
}

static void on_exit_begun(void)
{
    if (!tracing.is_forked)
        tracing_end_at_exit(tracing.host, "rocprofiler-sdk", end);
}

int tracing_open(const pmtap_host *host)
{
    struct problem problem;
    tracing.host = host;
    tracing.has_ended = false;
    tracing.registrant =
        (struct registrant){tracing_is_wanted(host), COUNTERS_OFF, on_ready, on_exit_begun};
    if (tracing.registrant.is_tracing) {
        const struct request *request = counters_open(host);
        if (!request) {
            host->log(host, PMTAP_E_FULL, NOT_TRACED ": there is too little memory");
            return PMTAP_E_FULL;
        }
        tracing.registrant.mode = request->mode;
        tracing.interval_ns =
            request->mode == COUNTERS_SAMPLING ? request->interval_ns : TRACING_POLL_NS;
        records_open(host);
    }
    return registration_join(host, &tracing.registrant, &problem)
               ? PMTAP_OK
               : problem_log(&problem, host, NOT_TRACED);
}

void tracing_flush(void)
{
    pthread_mutex_lock(&tracing.flushing);
    if (tracing.services && !tracing.has_ended && records_counts().launched)
        records_flush();
    pthread_mutex_unlock(&tracing.flushing);
}

static void sample(void)
{
    pthread_mutex_lock(&tracing.switching);
    if (!tracing.has_ended)
        turn_sampler();
    pthread_mutex_unlock(&tracing.switching);
}

uint64_t tracing_poll(uint64_t now_ns)
{
    if (now_ns >= tracing.due_ns) {
        tracing_flush();
        if (tracing.is_sampling)
            sample();
        tracing.due_ns = now_ns + tracing.interval_ns;
    }
    return tracing.due_ns;
}

static const char *explain_no_kernels(void)
{
    if (kernels_were_loaded())
        return "no kernel was recorded: this process may have launched none, or only before its "
               "first region, outside the schedule's active steps or in a forked child";
    if (tracing.services)
        return "no kernel was recorded, and HIP never reported to pmtap: either this process did "
               "not use it, or HIP started before pmtap, which `pmtap run` prevents";
    return "no kernel was recorded, and rocprofiler-sdk never loaded pmtap: this process may not "
           "have used HIP, or its HIP is older than ROCm 7 or was built without "
           "rocprofiler-register";
}

static void account_for_work(void)
{
    const pmtap_host *host = tracing.host;
    uint64_t unrecorded = count_unrecorded(), uncounted = counters_outstanding();
    tracing_lose(host, unrecorded + uncounted);
    if (unrecorded)
        host->log(host, PMTAP_E_BUSY,
                  "some kernels or copies were launched but not recorded: they may still have been "
                  "running at the end; wait for the device before exit");
    else if (uncounted)
        host->log(host, PMTAP_E_BUSY, "the counters of some kernels never arrived");
    else if (!records_counts().kernels)
        host->log(host, PMTAP_E_ABSENT, explain_no_kernels());
    if (tracing.is_sampling)
        sampler_conclude(host);
}

void tracing_close(void)
{
    end(NULL);
    if (tracing.has_begun && !tracing.has_failed)
        account_for_work();
}

/* Another thread may have held any lock. */
void tracing_forked(void)
{
    tracing.is_forked = true;
    records_forked();
}
