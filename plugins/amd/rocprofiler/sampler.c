/* Each start is sampled once. So it does not matter whether the SDK's samples accumulate, which it
 * leaves unsaid. */
#include "sampler.h"

#include "counters.h"
#include "library.h"

#include <linux/capability.h>

/* The C library has it, but only libcap's header declares it. */
int capget(struct __user_cap_header_struct *header, struct __user_cap_data_struct *data);

enum { RECORD_LIMIT = 8192, PERFMON_CAPABILITY = 38 };

static struct meter {
    uint64_t context, config;
    bool is_running, has_failed, has_emitted;
    unsigned pass;
    uint64_t round_began_ns, pass_began_ns, counted_ns[PASS_LIMIT];
    struct counts counts[PASS_LIMIT];
} meters[AGENT_LIMIT];

bool sampler_is_permitted(struct problem *problem)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};
    capget(&header, data);
    uint64_t effective = data[0].effective | (uint64_t)data[1].effective << 32;
    return effective >> PERFMON_CAPABILITY & 1 || effective >> CAP_SYS_ADMIN & 1 ||
           problem_set(problem, PMTAP_E_DENIED, "run with it, or set amd.counters = kernel",
                       "counting a whole device needs CAP_PERFMON");
}

static void on_start(uint64_t context, uint64_t agent, sdk_set_config *set, void *meter)
{
    (void)agent;
    set(context, ((const struct meter *)meter)->config);
}

bool sampler_configure(struct problem *problem)
{
    bool works = sampler_is_permitted(problem);
    for (unsigned i = 0; works && i < agents.count; i++)
        works = SDK_CALL(problem, create_context, &meters[i].context) &&
                SDK_CALL(problem, configure_device_counting_service, meters[i].context, 0,
                         agents.items[i].id, on_start, &meters[i]);
    return works;
}

static bool begin_pass(struct meter *meter, const struct plan *plan, const pmtap_host *host,
                       struct problem *problem)
{
    meter->config = plan->passes[meter->pass].config;
    meter->is_running = SDK_CALL(problem, start_context, meter->context);
    meter->pass_began_ns = host->now_ns();
    if (!meter->round_began_ns)
        meter->round_began_ns = meter->pass_began_ns;
    return meter->is_running;
}

/* Every pass stands for the whole round, with the time that restarting took. */
static void emit_round(struct meter *meter, const struct plan *plan, uint64_t now_ns,
                       const pmtap_host *host)
{
    pmtap_record record = {
        .kind = PMTAP_RECORD_SAMPLE, .begin_ns = meter->round_began_ns, .end_ns = now_ns};
    for (unsigned i = 0; i < plan->pass_count; i++)
        plan_emit(plan, i, &meter->counts[i],
                  (double)(now_ns - meter->round_began_ns) / (double)meter->counted_ns[i], record,
                  host);
    meter->has_emitted = true;
    meter->round_began_ns = now_ns;
}

static bool end_pass(struct meter *meter, const struct plan *plan, const pmtap_host *host,
                     struct problem *problem)
{
    static struct sdk_counter_record records[RECORD_LIMIT];
    size_t count = RECORD_LIMIT;
    bool works =
        SDK_CALL(problem, sample_device_counting_service, meter->context, 0, 0, records, &count);
    uint64_t now_ns = host->now_ns();
    sdk.stop_context(meter->context);
    meter->is_running = false;
    if (!works)
        return false;
    meter->counted_ns[meter->pass] = now_ns - meter->pass_began_ns;
    meter->counts[meter->pass] = plan_count(plan, records, count, now_ns - meter->pass_began_ns);
    meter->pass = (meter->pass + 1) % plan->pass_count;
    if (!meter->pass)
        emit_round(meter, plan, now_ns, host);
    return true;
}

/* A device that has run work has a runtime, without which the SDK cannot start. */
void sampler_turn(const pmtap_host *host, bool goes_on)
{
    for (unsigned i = 0; i < agents.count; i++) {
        struct meter *meter = &meters[i];
        struct problem problem;
        if (!agents.items[i].device || meter->has_failed || !(goes_on || meter->is_running))
            continue;
        const struct plan *plan = counters_plan(&agents.items[i]);
        meter->has_failed = !plan ||
                            (meter->is_running && !end_pass(meter, plan, host, &problem)) ||
                            (goes_on && !begin_pass(meter, plan, host, &problem));
        if (plan && meter->has_failed)
            problem_log(&problem, host, meter->has_emitted ? "the counters stopped" : NOT_COUNTED);
        if (!goes_on) {
            meter->pass = 0;
            meter->round_began_ns = 0;
        }
    }
}

void sampler_conclude(const pmtap_host *host)
{
    for (unsigned i = 0; i < agents.count; i++) {
        if (agents.items[i].device && !meters[i].has_failed && !meters[i].has_emitted)
            host->log(host, PMTAP_E_ABSENT,
                      NOT_COUNTED ": the run, or each window, ended before every pass had had a "
                                  "turn; lower amd.counter_interval");
    }
}
