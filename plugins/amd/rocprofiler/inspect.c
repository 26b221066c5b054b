/* Finds out what would work, before a program runs. It starts no runtime, and touches no device. */
#include "counters.h"
#include "device_tracing.h"
#include "library.h"
#include "sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct room {
    struct request request;
    struct catalog catalog;
    struct plan plan;
};

static bool find_agents(const pmtap_host *host, struct problem *problem)
{
    return library_load_for_devices(host, problem) && agents_learn(problem);
}

static void reject(const pmtap_host *host, const char *key, const struct problem *problem)
{
    char reason[sizeof problem->cause + 128];
    snprintf(reason, sizeof reason, "%s; %s", problem->cause, problem->cure ? problem->cure : "");
    host->reject(host, key, reason, NULL);
}

/* A group is written for many chips, so one of its events may be missing without harm. */
static bool judge_metrics(const struct plan *plan, const pmtap_host *host)
{
    bool is_good = true;
    for (unsigned i = 0; i < plan->input_count; i++) {
        const struct input *input = &plan->inputs[i];
        struct problem problem;
        if (!input->is_by_name || !plan_explain_absence(plan, input, &problem))
            continue;
        is_good = false;
        if (input->kind != INPUT_UNKNOWN) {
            reject(host, "metrics", &problem);
            continue;
        }
        snprintf(problem.cause, sizeof problem.cause, "%.100s has no counter", plan->agent->chip);
        host->reject(host, "metrics", problem.cause, input->name);
    }
    return is_good;
}

static int check_plan(const pmtap_host *host, struct agent *agent, struct room *room)
{
    struct problem problem;
    if (plan_make(&room->plan, agent, &room->request, &room->catalog, &problem))
        return judge_metrics(&room->plan, host) ? PMTAP_OK : PMTAP_E_CONFIG;
    if (problem.status != PMTAP_E_CONFIG)
        return problem_log(&problem, host, NOT_COUNTED);
    reject(host, room->request.metrics.count ? "metrics" : "groups", &problem);
    return PMTAP_E_CONFIG;
}

static int check_counters(const pmtap_host *host, struct room *room)
{
    struct problem problem;
    int status = PMTAP_OK;
    for (unsigned i = 0; i < agents.count && status == PMTAP_OK; i++) {
        if (!i || strcmp(agents.items[i].chip, agents.items[i - 1].chip) != 0)
            status = check_plan(host, &agents.items[i], room);
    }
    if (status == PMTAP_OK && room->request.mode == COUNTERS_SAMPLING &&
        !sampler_is_permitted(&problem))
        return problem_log(&problem, host, NOT_COUNTED);
    return status;
}

int tracing_check(const pmtap_host *host)
{
    struct problem problem;
    struct room *room = calloc(1, sizeof *room);
    if (!room) {
        host->log(host, PMTAP_E_FULL, "there is too little memory to check the settings");
        return PMTAP_E_FULL;
    }
    int status = PMTAP_OK;
    if (!request_read(&room->request, host))
        status = PMTAP_E_CONFIG;
    else if (tracing_is_wanted(host) && !find_agents(host, &problem))
        status = problem_log(&problem, host, NOT_TRACED);
    else if (room->request.mode != COUNTERS_OFF)
        status = check_counters(host, room);
    free(room);
    return status;
}

void tracing_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    struct problem problem;
    request_list(key, offer, listener);
    struct catalog *catalog = strcmp(key, "metrics") == 0 ? malloc(sizeof *catalog) : NULL;
    if (catalog && find_agents(host, &problem) && catalog_read(catalog, agents.items, &problem)) {
        for (unsigned i = 0; i < catalog->count; i++)
            offer(listener, catalog->counters[i].name, catalog->counters[i].description);
        plan_offer_extras(offer, listener);
    }
    free(catalog);
}

static bool has_counters(struct problem *problem)
{
    struct catalog *catalog = malloc(sizeof *catalog);
    bool works = catalog ? catalog_read(catalog, agents.items, problem)
                         : problem_set(problem, PMTAP_E_FULL, NULL, "there is too little memory");
    free(catalog);
    return works;
}

void tracing_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct problem problem;
    bool works = find_agents(host, &problem);
    if (works)
        problem_set(&problem, PMTAP_OK, NULL, "with amd.activity = on; rocprofiler-sdk %d.%u, %s",
                    SDK_MAJOR, sdk.minor, sdk.path);
    problem_tell(&problem, "activity", tell, listener);

    works = works && has_counters(&problem);
    if (works)
        problem_set(&problem, PMTAP_OK, NULL, "with amd.counters = kernel, on %s",
                    agents.items->chip);
    problem_tell(&problem, "counters", tell, listener);

    if (works && sampler_is_permitted(&problem))
        problem_set(&problem, PMTAP_OK, NULL, "with amd.counters = sampling");
    problem_tell(&problem, "sampling", tell, listener);
}
