#include "counters.h"

#include "kernels.h"
#include "library.h"
#include "origins.h"

#include <pthread.h>
#include <stdio.h>

enum plan_state { UNTRIED, READY, FAILED };

static struct {
    const pmtap_host *host;
    pthread_mutex_t planning;
    struct room {
        struct request request;
        struct catalog catalog;
        struct plan plans[AGENT_LIMIT];
    } * room;
    _Atomic enum plan_state states[AGENT_LIMIT];
    atomic_bool is_enabled;
    _Atomic uint64_t outstanding;
} counters = {.planning = PTHREAD_MUTEX_INITIALIZER};

const struct request *counters_open(const pmtap_host *host)
{
    counters.host = host;
    counters.room = host->reserve(host, sizeof *counters.room);
    if (!counters.room)
        return NULL;
    request_read(&counters.room->request, host);
    return &counters.room->request;
}

static bool set_up(struct plan *plan, struct agent *agent)
{
    const pmtap_host *host = counters.host;
    struct request *request = &counters.room->request;
    struct problem problem;
    char line[160];
    if (!plan_make(plan, agent, request, &counters.room->catalog, &problem) ||
        !plan_realise(plan, &problem)) {
        problem_log(&problem, host, NOT_COUNTED);
        return false;
    }
    plan_describe(plan, request, host);
    snprintf(line, sizeof line, "the counters take turns in %u passes on %.100s", plan->pass_count,
             agent->chip);
    if (plan->pass_count > 1)
        host->log(host, PMTAP_OK, line);
    return true;
}

const struct plan *counters_plan(struct agent *agent)
{
    struct plan *plan = &counters.room->plans[agent - agents.items];
    _Atomic enum plan_state *state = &counters.states[agent - agents.items];
    if (*state == UNTRIED) {
        pthread_mutex_lock(&counters.planning);
        if (*state == UNTRIED)
            *state = set_up(plan, agent) ? READY : FAILED;
        pthread_mutex_unlock(&counters.planning);
    }
    return *state == READY ? plan : NULL;
}

/* Each round of a kernel's launches has every pass once, but starts at a scrambled one. In a fixed
 * order, a kernel that alternates between two sizes or regions would give each pass only one. */
static unsigned pass_in_turn(uint32_t turn, unsigned pass_count)
{
    uint64_t scrambled = turn / pass_count * UINT64_C(0x9e3779b97f4a7c15);
    scrambled = (scrambled ^ scrambled >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return (unsigned)((turn + (scrambled >> 33)) % pass_count);
}

/* A launch in the warm-up only has the plan made. */
static void on_dispatch(struct sdk_counted_dispatch launch, uint64_t *config, uint64_t *pass,
                        void *unused)
{
    (void)unused;
    struct agent *agent = counters.is_enabled ? agents_find(launch.dispatch.agent) : NULL;
    const struct plan *plan = agent ? counters_plan(agent) : NULL;
    if (!plan || launch.external_id == ORIGIN_HIDDEN)
        return;
    *pass = pass_in_turn(kernels_count_turn(launch.dispatch.kernel), plan->pass_count);
    *config = plan->passes[*pass].config;
    counters.outstanding++;
}

static void on_counts(struct sdk_counted_dispatch launch, struct sdk_counter_record *records,
                      size_t count, uint64_t pass, void *unused)
{
    (void)unused;
    struct agent *agent = agents_find(launch.dispatch.agent);
    const struct plan *plan = agent ? counters_plan(agent) : NULL;
    if (!plan || pass >= plan->pass_count || !count)
        return;
    bool is_timed = launch.begin_ns && launch.end_ns > launch.begin_ns;
    if (is_timed) { /* else it is no call in the report either */
        struct counts counts = plan_count(plan, records, count, launch.end_ns - launch.begin_ns);
        plan_emit(plan, (unsigned)pass, &counts, 1,
                  (pmtap_record){.kind = PMTAP_RECORD_VALUES,
                                 .name = kernels_name(launch.dispatch.kernel, counters.host),
                                 .token = launch.external_id,
                                 .correlation = launch.dispatch.id},
                  counters.host);
    }
    counters.outstanding--;
}

bool counters_configure(uint64_t context, struct problem *problem)
{
    return SDK_CALL(problem, configure_callback_dispatch_counting_service, context, on_dispatch,
                    NULL, on_counts, NULL);
}

void counters_enable(void)
{
    counters.is_enabled = true;
}

uint64_t counters_outstanding(void)
{
    return counters.outstanding;
}
