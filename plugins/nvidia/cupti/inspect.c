/* Finds out what would work, before a program runs. Only here is CUDA initialised by pmtap. */
#include "buffer_pool.h"
#include "device_tracing.h"
#include "plan.h"
#include "records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Asked through the sampler, which needs no context; so other failures say nothing of ranges. */
static bool is_permitted(uint32_t ordinal, struct problem *problem)
{
    struct chip chip;
    return chip_of_device(&chip, ordinal, COUNTERS_SAMPLING, problem) &&
           (chip_try(&chip, ordinal, problem) || problem->status != PMTAP_E_DENIED);
}

/* Each kind of chip once. */
static int check_plans(const pmtap_host *host, const struct request *request, struct plan *plan)
{
    struct problem problem;
    struct chip chip;
    char last[32] = "";
    int device_count = 0;
    bool works = library_start_driver(&device_count, &problem) && library_start_counters(&problem);
    for (int ordinal = 0; works && ordinal < device_count; ordinal++) {
        works = chip_of_device(&chip, (uint32_t)ordinal, request->mode, &problem);
        if (!works || strcmp(chip.name, last) == 0)
            continue;
        snprintf(last, sizeof last, "%s", chip.name);
        works = plan_make(plan, request, &chip, &problem);
        bool is_good = !works || plan_judge(plan, request, &chip, host);
        plan_free(plan);
        if (!is_good)
            return PMTAP_E_CONFIG;
    }
    works = works && is_permitted(0, &problem);
    return works ? PMTAP_OK : problem_log(&problem, host, "no hardware counters");
}

int tracing_check(const pmtap_host *host)
{
    struct problem problem;
    struct {
        struct request request;
        struct plan plan;
    } *room = calloc(1, sizeof *room);
    if (!room) {
        host->log(host, PMTAP_E_FULL, "there is too little memory to check the settings");
        return PMTAP_E_FULL;
    }
    int status = PMTAP_OK;
    size_t buffer_count;
    bool is_good = request_read(&room->request, host);
    if (!pool_count(host, "nvidia", BUFFER_BYTES, &buffer_count) || !is_good)
        status = PMTAP_E_CONFIG;
    else if (tracing_is_wanted(host) && !library_load(host->option(host, "cupti"), &problem))
        status = problem_log(&problem, host, NOT_TRACED);
    else if (room->request.mode != COUNTERS_OFF)
        status = check_plans(host, &room->request, &room->plan);
    free(room);
    return status;
}

void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    struct problem problem;
    struct chip chip;
    int device_count;
    request_list(host, key, offer, listener);
    /* In a program, this is called only for a metric that a running device has refused. */
    if (strcmp(key, "metrics") == 0 && library_load(host->option(host, "cupti"), &problem) &&
        library_start_driver(&device_count, &problem) && library_start_counters(&problem) &&
        chip_of_device(&chip, 0, request_mode(host), &problem))
        chip_offer_metrics(&chip, offer, listener);
}

static void CUPTIAPI hear_nothing(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                  const void *data)
{
    (void)unused, (void)domain, (void)id, (void)data;
}

static bool try_activity(const pmtap_host *host, struct problem *problem)
{
    CUpti_SubscriberHandle subscriber;
    int device_count;
    if (!library_load(host->option(host, "cupti"), problem) ||
        !library_start_driver(&device_count, problem) ||
        !CUPTI_CALL(problem, Subscribe, &subscriber, hear_nothing, NULL))
        return false;
    cupti.Unsubscribe(subscriber);
    return true;
}

static bool try_sampling(const struct chip *chip, struct problem *problem)
{
    __auto_type enabling = PARAMETERS(PmSampling_Enable, .deviceIndex = 0);
    if (!chip_try(chip, 0, problem) || !CUPTI_CALL(problem, PmSamplingEnable, &enabling))
        return false;
    cupti.PmSamplingDisable(
        &PARAMETERS(PmSampling_Disable, .pPmSamplingObject = enabling.pPmSamplingObject));
    return true;
}

void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct problem problem;
    struct chip chip = {0};
    bool works = try_activity(host, &problem);
    if (works)
        problem_set(&problem, PMTAP_OK, NULL, "with nvidia.activity = on; CUPTI %u, %s",
                    cupti.version, cupti.path);
    problem_tell(&problem, "activity", tell, listener);

    works = works && library_start_counters(&problem) && is_permitted(0, &problem) &&
            chip_of_device(&chip, 0, COUNTERS_SAMPLING, &problem);
    if (works)
        problem_set(&problem, PMTAP_OK, NULL, "with nvidia.counters = kernel or region, on %s",
                    chip.name);
    problem_tell(&problem, "counters", tell, listener);

    if (works && try_sampling(&chip, &problem))
        problem_set(&problem, PMTAP_OK, NULL, "with nvidia.counters = sampling");
    problem_tell(&problem, "sampling", tell, listener);
}
