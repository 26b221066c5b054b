/* Hands a plan to the SDK and to the recording, and reads its results. */
#include "library.h"
#include "plan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { METRIC_NAME_SIZE = INPUT_NAME_SIZE + 16 };

/* The SDK does not keep counters in order, so SQ_ACCUM_PREV_HIRES cannot just follow its level. */
static bool define_accumulator(struct input *input, const struct agent *agent,
                               struct problem *problem)
{
    char expression[INPUT_NAME_SIZE + 32];
    size_t length = strlen(input->name);
    snprintf(expression, sizeof expression, "accumulate(%.*s, HIGH_RES)",
             (int)(length - strlen(ACCUMULATED_SUFFIX)), input->name);
    return SDK_CALL(problem, create_counter, input->name, length, expression, strlen(expression),
                    "", 0, agent->id, &input->counter);
}

bool plan_realise(struct plan *plan, struct problem *problem)
{
    for (struct input *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        if (input->needs_defining && !define_accumulator(input, plan->agent, problem))
            return false;
    }
    for (struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        uint64_t counters[PLAN_INPUT_LIMIT];
        size_t count = 0;
        for (unsigned i = 0; i < plan->input_count; i++) {
            if (pass->inputs >> i & 1 && plan->inputs[i].kind == INPUT_COUNTER)
                counters[count++] = plan->inputs[i].counter;
        }
        if (!count)
            return problem_set(problem, PMTAP_E_UNSUPPORTED, "see `pmtap list amd.metrics`",
                               "%.100s can count nothing that was asked for", plan->agent->chip);
        if (!SDK_CALL(problem, create_counter_config, plan->agent->id, counters, count,
                      &pass->config))
            return false;
    }
    return true;
}

/* An input that counts in several passes is a metric in each, so that no ratio mixes them. */
static void name_metric(const struct plan *plan, unsigned input, unsigned pass,
                        char name[METRIC_NAME_SIZE])
{
    bool is_copy = false;
    for (unsigned i = 0; i < pass; i++)
        is_copy |= plan->passes[i].inputs >> input & 1;
    if (is_copy)
        snprintf(name, METRIC_NAME_SIZE, "%s@%u", plan->inputs[input].name, pass + 1);
    else
        snprintf(name, METRIC_NAME_SIZE, "%s", plan->inputs[input].name);
}

static void describe_input(struct plan *plan, unsigned index, bool is_estimate,
                           const pmtap_host *host)
{
    const struct input *input = &plan->inputs[index];
    struct problem absence;
    char name[METRIC_NAME_SIZE];
    const pmtap_attribute help[] = {{"help", input->help}, {NULL, NULL}};
    pmtap_metric metric = {.size = sizeof metric,
                           .type = PMTAP_F64,
                           .kind = input->makeup.is_level ? PMTAP_METRIC_GAUGE : PMTAP_METRIC_DELTA,
                           .scope = PMTAP_OF_DEVICE,
                           .name = input->name,
                           .unit = input->kind == INPUT_DURATION ? "ns" : NULL,
                           .attributes = input->help && *input->help ? help : NULL};
    if (plan_explain_absence(plan, input, &absence)) {
        metric.status = absence.status;
        metric.reason = absence.cause;
        host->add_metric(host, &metric);
        return;
    }
    if (is_estimate && input->kind != INPUT_CONSTANT) {
        metric.status = PMTAP_ESTIMATED;
        metric.reason = "counted for only part of the time; sums are scaled up";
    }
    pmtap_id constant = input->kind == INPUT_CONSTANT ? host->add_metric(host, &metric) : 0;
    metric.name = name;
    for (unsigned pass = 0; pass < plan->pass_count; pass++) {
        name_metric(plan, index, pass, name);
        plan->passes[pass].metrics[index] =
            plan->passes[pass].inputs >> index & 1 ? host->add_metric(host, &metric) : constant;
    }
}

/* One that no pass holds takes the first copy of each input, which the report scales to all
 * calls. A shipped one says so in its file. */
static void describe_formula(const struct plan *plan, const struct request *request, unsigned g,
                             const struct group_formula *formula, const pmtap_host *host)
{
    const struct group *group = &request->groups[g];
    char names[GROUP_EVENT_LIMIT][METRIC_NAME_SIZE];
    const char *chosen[GROUP_EVENT_LIMIT];
    uint64_t bundle = plan_bundle(plan, g, formula);
    unsigned pass = 0;
    while (pass < plan->pass_count && bundle & ~plan->passes[pass].inputs)
        pass++;
    if (pass == plan->pass_count && !request->is_shipped[g])
        group_warn_of_split(formula, host);
    for (unsigned e = 0; e < group->event_count; e++) {
        name_metric(plan, plan->choices[g][e], pass < plan->pass_count ? pass : 0, names[e]);
        chosen[e] = names[e];
    }
    group_define_formula(group, formula, host, chosen);
}

/* The report knows which kernels a pass missed, but not which time. */
void plan_describe(struct plan *plan, const struct request *request, const pmtap_host *host)
{
    for (unsigned i = 0; i < plan->input_count; i++)
        describe_input(plan, i, request->mode == COUNTERS_SAMPLING, host);
    for (unsigned g = 0; g < request->group_count; g++) {
        for (unsigned f = 0; f < request->groups[g].formula_count; f++)
            describe_formula(plan, request, g, &request->groups[g].formulas[f], host);
    }
}

/* By name, since some releases give one counter several ids. */
static int input_of(const struct plan *plan, uint64_t counter)
{
    struct sdk_counter_info info;
    if (sdk.query_counter_info(counter, SDK_INFO_VERSION_0, &info) != SDK_SUCCESS || !info.name)
        return -1;
    for (unsigned i = 0; i < plan->input_count; i++) {
        if (strcmp(plan->inputs[i].name, info.name) == 0)
            return (int)i;
    }
    return -1;
}

/* A counter has a record for each instance of its block. */
struct counts plan_count(const struct plan *plan, const struct sdk_counter_record *records,
                         size_t count, uint64_t duration_ns)
{
    struct counts counts = {0};
    unsigned instances[PLAN_INPUT_LIMIT] = {0};
    uint64_t counter, last = UINT64_MAX;
    int index = -1;
    for (size_t i = 0; i < count; i++) {
        if (sdk.query_record_counter_id(records[i].id, &counter) != SDK_SUCCESS)
            continue;
        index = counter == last ? index : input_of(plan, counter);
        last = counter;
        if (index >= 0) {
            counts.values[index] += records[i].value;
            instances[index]++;
        }
    }
    for (unsigned i = 0; i < plan->input_count; i++) {
        const struct input *input = &plan->inputs[i];
        double *value = &counts.values[i];
        if (input->kind == INPUT_DURATION)
            *value = (double)duration_ns;
        else if (input->kind == INPUT_CONSTANT)
            *value = plan->agent->constants[input->constant];
        else if (input->makeup.is_level && instances[i])
            *value /= instances[i];
        if (input->kind == INPUT_COUNTER ? instances[i] && isfinite(*value) : *value > 0)
            counts.valid |= UINT64_C(1) << i;
    }
    return counts;
}

void plan_emit(const struct plan *plan, unsigned pass, const struct counts *counts, double scale,
               pmtap_record record, const pmtap_host *host)
{
    pmtap_value values[PLAN_INPUT_LIMIT];
    for (unsigned i = 0; i < plan->input_count; i++) {
        pmtap_id metric = plan->passes[pass].metrics[i];
        double value = counts->values[i] * (plan->inputs[i].makeup.is_level ? 1 : scale);
        if (metric && counts->valid >> i & 1)
            values[record.value_count++] = (pmtap_value){metric, PMTAP_OK, {.f = value}};
    }
    record.size = sizeof record;
    record.track = agent_device(plan->agent, host);
    record.values = values;
    host->emit(host, &record);
}
