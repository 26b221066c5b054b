#include "counters.h"

#include "meter.h"
#include "tracks.h"

#include <stdlib.h>
#include <string.h>

enum { METER_LIMIT = 16 };

static struct {
    const pmtap_host *host;
    void (*after_first_use)(void);
    struct request *request;
    struct meter *meters;
    enum counter_mode mode;
    pthread_mutex_t lock; /* for giving a meter its context */
    atomic_bool is_active, is_closed;
    _Atomic int suspensions;
} counters = {.lock = PTHREAD_MUTEX_INITIALIZER};

#define EACH_METER(meter)                          \
    for (struct meter * (meter) = counters.meters; \
         counters.meters && (meter) < counters.meters + METER_LIMIT; (meter)++)

void counters_open(const pmtap_host *host, void (*after_first_use)(void))
{
    counters.after_first_use = after_first_use;
    counters.host = host;
    counters.mode = COUNTERS_OFF;
    counters.meters = NULL;
    counters.is_closed = false;
    if (request_mode(host) == COUNTERS_OFF)
        return;
    struct meter *meters = host->reserve(host, METER_LIMIT * sizeof *meters);
    counters.request = meters ? host->reserve(host, sizeof *counters.request) : NULL;
    if (!counters.request) {
        host->log(host, PMTAP_E_FULL, "no hardware counters: there is too little memory");
    } else if (request_read(counters.request, host)) {
        counters.mode = counters.request->mode;
        counters.meters = meters;
    }
    EACH_METER(meter)
    pthread_mutex_init(&meter->lock, NULL);
}

void counters_give_up(const struct problem *problem)
{
    if (counters.mode != COUNTERS_OFF)
        plan_give_up(counters.request, problem, counters.host);
    counters.mode = COUNTERS_OFF;
}

enum counter_mode counters_mode(void)
{
    return counters.mode;
}

bool meter_reserve_image(struct meter *meter, size_t size)
{
    meter->image_size = size;
    meter->image = malloc(size);
    if (meter->image)
        memset(meter->image, 0, size);
    return meter->image ||
           problem_set(&meter->problem, PMTAP_E_FULL, NULL, "there is too little memory");
}

static bool is_sampling(void)
{
    return counters.mode == COUNTERS_SAMPLING;
}

static void release(struct meter *meter)
{
    if (is_sampling())
        sampler_close(meter);
    else
        ranges_close(meter);
    if (meter->measured)
        plan_conclude(&meter->plan,
                      meter->problem.status       ? meter->problem.cause
                      : is_sampling()             ? "no sample was complete and had valid times"
                      : meter->plan.set_count > 1 ? "its set never had a turn; trace more steps"
                                                  : "its ranges were discarded",
                      counters.host);
    plan_free(&meter->plan);
    free(meter->image);
    meter->image = NULL;
    meter->is_usable = meter->is_running = false;
    meter->open_token = 0;
}

/* One failure ends a meter: its later values could not be trusted. */
static void insist(struct meter *meter, bool has_worked)
{
    unsigned maturity = meter->plan.sets[0].has_had_turn ? 2 : 1;
    if (maturity > meter->maturity)
        counters.after_first_use();
    meter->maturity = maturity;
    if (has_worked)
        return;
    problem_log(&meter->problem, counters.host, "hardware counters stopped early");
    release(meter);
}

static void set_up(struct meter *meter)
{
    const struct request *request = meter->request = counters.request;
    struct chip chip;
    meter->host = counters.host;
    meter->problem.status = PMTAP_OK;
    meter->device = tracks_device(counters.host, meter->ordinal);
    meter->is_usable = library_start_counters(&meter->problem) &&
                       chip_of_device(&chip, meter->ordinal, request->mode, &meter->problem) &&
                       chip_try(&chip, meter->ordinal, &meter->problem) &&
                       plan_make(&meter->plan, request, &chip, &meter->problem);
    if (meter->is_usable) {
        plan_judge(&meter->plan, request, &chip, counters.host);
        if (meter->plan.set_count)
            meter->is_usable = is_sampling() ? sampler_open(meter, &chip) : ranges_open(meter);
    }
    if (meter->is_usable) {
        plan_describe(&meter->plan, request, &chip, counters.host);
    } else {
        problem_log(&meter->problem, counters.host, "no hardware counters");
        plan_give_up(request, &meter->problem, counters.host);
    }
    if (!meter->is_usable || !meter->plan.set_count)
        release(meter);
    counters.after_first_use();
}

static struct meter *find(CUcontext context)
{
    EACH_METER(meter)
    {
        if (meter->context == context)
            return meter;
    }
    return NULL;
}

/* A device has one sampler, whichever of its contexts came first. */
static bool is_sampled(uint32_t ordinal)
{
    EACH_METER(meter)
    {
        if (is_sampling() && meter->context && meter->ordinal == ordinal)
            return true;
    }
    return false;
}

static struct meter *add(CUcontext context)
{
    uint32_t ordinal;
    pthread_mutex_lock(&counters.lock);
    struct meter *meter = find(context);
    if (!meter && !counters.is_closed && (meter = find(NULL))) {
        pthread_mutex_lock(&meter->lock);
        bool is_wanted =
            cupti.GetDeviceId(context, &ordinal) == CUPTI_SUCCESS && !is_sampled(ordinal);
        meter->ordinal = is_wanted ? ordinal : UINT32_MAX;
        meter->measured = meter->maturity = 0;
        meter->context = context;
        if (is_wanted)
            set_up(meter);
        pthread_mutex_unlock(&meter->lock);
    }
    pthread_mutex_unlock(&counters.lock);
    if (!meter && !counters.is_closed)
        counters.host->log(counters.host, PMTAP_E_FULL,
                           "only 16 CUDA contexts at a time have hardware counters");
    return meter;
}

struct meter *counters_before(const struct launch *launch)
{
    struct meter *meter = launch->context ? find(launch->context) : NULL;
    /* Setting up allocates on the device, which a capture forbids. */
    if (!meter && launch->context && !counters.suspensions)
        meter = add(launch->context);
    if (!meter)
        return NULL;
    pthread_mutex_lock(&meter->lock);
    if (meter->is_usable && counters.is_active && !counters.suspensions)
        insist(meter, is_sampling() ? sampler_start(meter) : ranges_before(meter, launch));
    else if (counters.mode == COUNTERS_REGION && counters.is_active && meter->measured &&
             launch->token && launch->token != meter->announced_token)
        ranges_announce(meter, launch->token);
    if (meter->is_usable && meter->has_open_kernel)
        return meter;
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

void counters_after(struct meter *meter, bool has_succeeded)
{
    ranges_after(meter, has_succeeded);
    pthread_mutex_unlock(&meter->lock);
}

/* Runs `action` if the meter is counting, with its context current. */
static void attend(struct meter *meter, bool (*action)(struct meter *meter))
{
    CUcontext unused;
    if (!meter->context)
        return;
    pthread_mutex_lock(&meter->lock);
    if (meter->is_running) {
        bool is_pushed = !is_sampling() && driver.CtxPushCurrent_v2(meter->context) == CUDA_SUCCESS;
        insist(meter, action(meter));
        if (is_pushed)
            driver.CtxPopCurrent_v2(&unused);
    }
    pthread_mutex_unlock(&meter->lock);
}

static void stop(struct meter *meter)
{
    attend(meter, is_sampling() ? sampler_stop : ranges_stop);
}

void counters_end_region(uint64_t token)
{
    EACH_METER(meter)
    {
        if (meter->open_token == token)
            attend(meter, ranges_end_region);
    }
}

static void end(struct meter *meter)
{
    stop(meter);
    pthread_mutex_lock(&meter->lock);
    if (meter->is_usable && counters.mode == COUNTERS_REGION && !meter->measured)
        counters.host->log(counters.host, PMTAP_E_ABSENT,
                           "no hardware counters: nothing was launched inside a region; mark "
                           "regions, or set nvidia.counters = kernel");
    if (meter->is_usable)
        release(meter);
    meter->context = NULL;
    pthread_mutex_unlock(&meter->lock);
}

void counters_end_context(CUcontext context)
{
    struct meter *meter = context ? find(context) : NULL;
    if (meter)
        end(meter);
}

void counters_set_active(bool is_active)
{
    counters.is_active = is_active;
    EACH_METER(meter)
    {
        if (!is_active)
            stop(meter);
    }
}

void counters_suspend(int change)
{
    counters.suspensions += change;
    EACH_METER(meter)
    {
        if (change > 0 && !is_sampling())
            stop(meter);
    }
}

void counters_poll(void)
{
    EACH_METER(meter)
    {
        if (is_sampling())
            attend(meter, sampler_drain);
    }
}

void counters_flush(void)
{
    EACH_METER(meter)
    attend(meter, is_sampling() ? sampler_drain : ranges_stop);
}

void counters_close(void)
{
    pthread_mutex_lock(&counters.lock);
    counters.is_closed = true;
    pthread_mutex_unlock(&counters.lock);
    EACH_METER(meter)
    end(meter);
}
