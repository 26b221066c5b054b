/* Tells the user and the recording what a plan came to. */
#include "plan.h"

#include <math.h>
#include <stdio.h>

enum { REASON_SIZE = 384 };

static const struct metric_set *set_of(const struct plan *plan, unsigned metric)
{
    for (unsigned i = 0; i < plan->set_count; i++) {
        if (plan->sets[i].members >> metric & 1)
            return &plan->sets[i];
    }
    return NULL;
}

static void explain_absence(const struct planned_metric *metric, const struct request *request,
                            const struct chip *chip, char reason[REASON_SIZE])
{
    bool is_sampling = request->mode == COUNTERS_SAMPLING;
    if (!metric->passes)
        snprintf(reason, REASON_SIZE, "%s has no metric %.200s%s", chip->name, metric->name,
                 is_sampling ? " for sampling" : "");
    else if (metric->passes == PLAN_PATCHED)
        snprintf(reason, REASON_SIZE,
                 "%.200s is counted by patching kernels, which pmtap does not support; the group "
                 "roofline counts instructions in hardware",
                 metric->name);
    else if (metric->passes > 1)
        snprintf(reason, REASON_SIZE,
                 "%.200s needs %zu passes on %s, and pmtap replays nothing; name the counters "
                 "that it is made of",
                 metric->name, metric->passes, chip->name);
    else
        snprintf(reason, REASON_SIZE, "%.200s does not fit beside the other counters on %s; %s",
                 metric->name, chip->name,
                 request->may_rotate || is_sampling ? "ask for fewer"
                                                    : "ask for fewer, or set nvidia.rotate = on");
}

/* A group is written for many chips, so one of its events may be missing without harm. */
bool plan_judge(const struct plan *plan, const struct request *request, const struct chip *chip,
                const pmtap_host *host)
{
    bool is_good = true;
    for (unsigned i = 0; i < plan->metric_count; i++) {
        const struct planned_metric *metric = &plan->metrics[i];
        char reason[REASON_SIZE];
        if (set_of(plan, i) || request->is_stock || (!metric->passes && !metric->is_by_name))
            continue;
        if (metric->passes)
            explain_absence(metric, request, chip, reason);
        else
            snprintf(reason, sizeof reason, "%s has no metric", chip->name);
        host->reject(host, metric->is_by_name ? "metrics" : "groups", reason,
                     metric->passes ? NULL : metric->name);
        is_good = false;
    }
    return is_good;
}

static pmtap_metric counter_named(const char *name)
{
    return (pmtap_metric){.size = sizeof(pmtap_metric),
                          .type = PMTAP_F64,
                          .kind = PMTAP_METRIC_DELTA,
                          .scope = PMTAP_OF_DEVICE,
                          .name = name};
}

static void add_absent(const pmtap_host *host, const char *name, int status, const char *reason)
{
    pmtap_metric metric = counter_named(name);
    metric.status = status;
    metric.reason = reason;
    host->add_metric(host, &metric);
}

static pmtap_id add_counted(const pmtap_host *host, const char *name, const struct recipe *recipe)
{
    pmtap_metric metric = counter_named(name);
    pmtap_attribute attributes[] = {{"help", NULL}, {NULL, NULL}};
    char unit[16];
    recipe_describe(recipe, &metric, unit, sizeof unit, &attributes[0].text);
    metric.attributes = attributes[0].text ? attributes : NULL;
    return host->add_metric(host, &metric);
}

void plan_describe(struct plan *plan, const struct request *request, const struct chip *chip,
                   const pmtap_host *host)
{
    for (unsigned i = 0; i < plan->metric_count; i++) {
        struct planned_metric *metric = &plan->metrics[i];
        const struct metric_set *set = set_of(plan, i);
        char reason[REASON_SIZE];
        if (set) {
            metric->id = add_counted(host, metric->name, &set->recipe);
        } else {
            explain_absence(metric, request, chip, reason);
            add_absent(host, metric->name, PMTAP_E_UNSUPPORTED, reason);
        }
    }
    for (struct metric_set *set = plan->sets; set < plan->sets + plan->set_count; set++) {
        for (unsigned i = 0, count = 0; i < plan->metric_count; i++) {
            if (set->members >> i & 1)
                set->ids[count++] = plan->metrics[i].id;
        }
    }
    for (unsigned g = 0; g < request->group_count; g++) {
        const char *chosen[GROUP_EVENT_LIMIT];
        for (unsigned e = 0; e < request->groups[g].event_count; e++)
            chosen[e] = plan->metrics[plan->choices[g][e]].name;
        group_define(&request->groups[g], host, chosen);
    }
}

void plan_give_up(const struct request *request, const struct problem *problem,
                  const pmtap_host *host)
{
    static const char *const first_choices[GROUP_EVENT_LIMIT];
    for (unsigned g = 0; g < request->group_count; g++) {
        const struct group *group = &request->groups[g];
        for (unsigned e = 0; e < group->event_count; e++)
            add_absent(host, group->events[e].choices[0], problem->status, problem->cause);
        group_define(group, host, first_choices);
    }
    for (unsigned i = 0; i < request->metrics.count; i++)
        add_absent(host, request->metrics.names[i], problem->status, problem->cause);
}

void plan_emit(struct metric_set *set, const uint8_t *image, size_t image_size, size_t index,
               pmtap_record record, const pmtap_host *host)
{
    double numbers[PLAN_METRIC_LIMIT];
    pmtap_value values[PLAN_METRIC_LIMIT];
    CUptiResult result = cupti.ProfilerHostEvaluateToGpuValues(
        &PARAMETERS(Profiler_Host_EvaluateToGpuValues, .pHostObject = set->recipe.evaluator,
                    .pCounterDataImage = image, .counterDataImageSize = image_size,
                    .rangeIndex = index, .ppMetricNames = (const char **)set->names,
                    .numMetrics = set->count, .pMetricValues = numbers));
    for (size_t i = 0; result == CUPTI_SUCCESS && i < set->count; i++) {
        bool is_number = isfinite(numbers[i]);
        values[i] =
            (pmtap_value){set->ids[i], is_number ? PMTAP_OK : PMTAP_E_ABSENT, {.f = numbers[i]}};
        set->valued |= is_number ? UINT64_C(1) << i : 0;
        set->has_had_turn = true;
    }
    record.values = values;
    record.value_count = (uint32_t)set->count;
    if (result != CUPTI_SUCCESS)
        record = (pmtap_record){.kind = PMTAP_RECORD_LOSS, .count = 1};
    record.size = sizeof record;
    host->emit(host, &record);
}

static bool has_had_value(const struct plan *plan, const char *name)
{
    for (const struct metric_set *set = plan->sets; set < plan->sets + plan->set_count; set++) {
        for (size_t i = 0; i < set->count; i++) {
            if (set->names[i] == name && set->valued >> i & 1)
                return true;
        }
    }
    return false;
}

void plan_conclude(const struct plan *plan, const char *reason, const pmtap_host *host)
{
    for (unsigned i = 0; i < plan->metric_count; i++) {
        const struct metric_set *set = set_of(plan, i);
        if (set && !has_had_value(plan, plan->metrics[i].name))
            add_absent(host, plan->metrics[i].name, PMTAP_E_ABSENT,
                       set->has_had_turn
                           ? "the device gave no number, as for a unit that MIG instances share"
                           : reason);
    }
}
