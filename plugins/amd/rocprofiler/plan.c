/* Finds what the names stand for, and packs them. */
#include "plan.h"

#include <stdio.h>
#include <string.h>

/* By the names of Omniperf's sysinfo.csv. The duration comes last. */
static const struct {
    const char *name, *help;
} extras[] = {
    [CUS] = {"cu_per_gpu", "the device's compute units"},
    [XCDS] = {"num_xcd", "its compute dies"},
    [WAVES_PER_CU] = {"max_waves_per_cu", "the waves that fit a compute unit"},
    [SHADER_MHZ] = {"max_sclk", "the highest shader clock, in MHz"},
    [MEMORY_MHZ] = {"max_mclk", "the highest memory clock, in MHz"},
    [HBM_CHANNELS] = {"num_hbm_channels", "memory channels, of 32 bytes a cycle"},
    [CONSTANT_COUNT] = {"duration_ns", "the time over which a pass counted"},
};

struct planning {
    struct plan *plan;
    const struct catalog *catalog;
    struct hardware hardware;
    bool has_overflowed;
};

void plan_offer_extras(pmtap_offer offer, void *listener)
{
    for (size_t i = 0; i < sizeof extras / sizeof *extras; i++)
        offer(listener, extras[i].name, extras[i].help);
}

static int find_extra(const char *name)
{
    for (int i = 0; i <= CONSTANT_COUNT; i++) {
        if (strcmp(name, extras[i].name) == 0)
            return i;
    }
    return -1;
}

static void identify(struct planning *planning, struct input *input)
{
    const struct catalog *catalog = planning->catalog;
    int extra = find_extra(input->name);
    if (extra >= 0) {
        input->kind = extra == CONSTANT_COUNT ? INPUT_DURATION : INPUT_CONSTANT;
        input->constant = (enum constant)extra;
        input->makeup.is_level = input->kind == INPUT_CONSTANT;
        input->help = extras[extra].help;
        return;
    }
    const struct sdk_counter_info *own = catalog_find(catalog, input->name, strlen(input->name));
    const struct sdk_counter_info *counter =
        own ? own : catalog_find_accumulated(catalog, input->name);
    if (!counter)
        return;
    input->needs_defining = !own;
    input->counter = counter->id;
    input->help = counter->description;
    input->makeup = catalog_analyse(catalog, counter, !own, &planning->hardware);
    input->kind = passes_fit(&planning->hardware.blocks, input->makeup.hardware) ? INPUT_COUNTER
                                                                                 : INPUT_TOO_WIDE;
}

static uint8_t add_input(struct planning *planning, const char *name)
{
    struct plan *plan = planning->plan;
    for (unsigned i = 0; i < plan->input_count; i++) {
        if (strncmp(plan->inputs[i].name, name, INPUT_NAME_SIZE - 1) == 0)
            return (uint8_t)i;
    }
    if (plan->input_count == PLAN_INPUT_LIMIT) {
        planning->has_overflowed = true;
        return 0;
    }
    struct input *input = &plan->inputs[plan->input_count];
    snprintf(input->name, sizeof input->name, "%s", name);
    identify(planning, input);
    return (uint8_t)plan->input_count++;
}

static const char *choose(const struct catalog *catalog, const struct group_event *event)
{
    for (unsigned i = 0; i < event->choice_count; i++) {
        const char *name = event->choices[i];
        if (find_extra(name) >= 0 || catalog_find(catalog, name, strlen(name)) ||
            catalog_find_accumulated(catalog, name))
            return name;
    }
    return event->choices[0];
}

static bool takes_turns(const struct input *input)
{
    return input->kind == INPUT_COUNTER || input->kind == INPUT_DURATION;
}

uint64_t plan_bundle(const struct plan *plan, unsigned group, const struct group_formula *formula)
{
    uint64_t bundle = 0;
    for (unsigned event = 0; event < GROUP_EVENT_LIMIT; event++) {
        unsigned input = plan->choices[group][event];
        if (formula->needs >> event & 1 && takes_turns(&plan->inputs[input]))
            bundle |= UINT64_C(1) << input;
    }
    return bundle;
}

static uint64_t hardware_of(const struct plan *plan, uint64_t inputs)
{
    uint64_t hardware = 0;
    for (unsigned i = 0; i < plan->input_count; i++)
        hardware |= inputs >> i & 1 ? plan->inputs[i].makeup.hardware : 0;
    return hardware;
}

/* Each formula that fits a pass, and then each input on its own. */
static unsigned list_bundles(const struct plan *plan, const struct request *request,
                             const struct blocks *blocks, uint64_t bundles[BUNDLE_LIMIT])
{
    _Static_assert(BUNDLE_LIMIT >= REQUEST_GROUP_LIMIT * GROUP_FORMULA_LIMIT + PLAN_INPUT_LIMIT,
                   "room");
    unsigned count = 0;
    for (unsigned g = 0; g < request->group_count; g++) {
        for (unsigned f = 0; f < request->groups[g].formula_count; f++) {
            bundles[count] = plan_bundle(plan, g, &request->groups[g].formulas[f]);
            count += passes_fit(blocks, hardware_of(plan, bundles[count]));
        }
    }
    for (unsigned i = 0; i < plan->input_count; i++) {
        if (takes_turns(&plan->inputs[i]))
            bundles[count++] = UINT64_C(1) << i;
    }
    return count;
}

/* Into the first pass that has its hardware, unless one has it already. */
static void place(struct plan *plan, const uint64_t *hardware_of_passes, uint64_t bundle)
{
    for (unsigned i = 0; i < plan->pass_count; i++) {
        if (!(bundle & ~plan->passes[i].inputs))
            return;
    }
    unsigned pass = 0;
    while (hardware_of(plan, bundle) & ~hardware_of_passes[pass])
        pass++;
    plan->passes[pass].inputs |= bundle;
}

static void pack(struct plan *plan, const struct request *request, const struct blocks *blocks)
{
    uint64_t bundles[BUNDLE_LIMIT], hardware[BUNDLE_LIMIT], passes[PASS_LIMIT];
    unsigned count = list_bundles(plan, request, blocks, bundles);
    for (unsigned i = 0; i < count; i++)
        hardware[i] = hardware_of(plan, bundles[i]);
    plan->pass_count = passes_pack(blocks, hardware, count, passes);
    for (unsigned i = 0; plan->pass_count && i < count; i++)
        place(plan, passes, bundles[i]);
}

static bool judge(const struct planning *planning, const struct request *request,
                  struct problem *problem)
{
    const struct plan *plan = planning->plan;
    const char *chip = plan->agent->chip;
    if (planning->has_overflowed || planning->hardware.has_overflowed)
        return problem_set(problem, PMTAP_E_CONFIG, "ask for fewer",
                           "the groups and metrics name more than %d counters", PLAN_INPUT_LIMIT);
    if (!plan->pass_count)
        return problem_set(problem, PMTAP_E_CONFIG, "ask for fewer",
                           "the counters need more than %d passes on %.100s", PASS_LIMIT, chip);
    if (plan->pass_count > 1 && !request->may_rotate)
        return problem_set(problem, PMTAP_E_CONFIG, "ask for fewer, or set amd.rotate = on",
                           "the counters need %u passes on %.100s", plan->pass_count, chip);
    return true;
}

bool plan_make(struct plan *plan, struct agent *agent, struct request *request,
               struct catalog *catalog, struct problem *problem)
{
    struct planning planning = {.plan = plan, .catalog = catalog};
    memset(plan, 0, sizeof *plan);
    plan->agent = agent;
    if (!request_suit(request, agent->chip, problem) || !catalog_read(catalog, agent, problem))
        return false;
    for (unsigned g = 0; g < request->group_count; g++) {
        for (unsigned e = 0; e < request->groups[g].event_count; e++)
            plan->choices[g][e] =
                add_input(&planning, choose(catalog, &request->groups[g].events[e]));
    }
    for (unsigned i = 0; i < request->metrics.count; i++)
        plan->inputs[add_input(&planning, request->metrics.names[i])].is_by_name = true;
    pack(plan, request, &planning.hardware.blocks);
    return judge(&planning, request, problem);
}

bool plan_explain_absence(const struct plan *plan, const struct input *input,
                          struct problem *problem)
{
    const char *chip = plan->agent->chip;
    if (input->kind == INPUT_UNKNOWN)
        return !problem_set(problem, PMTAP_E_UNSUPPORTED, "see `pmtap list amd.metrics`",
                            "%.100s has no counter %s", chip, input->name);
    if (input->kind == INPUT_TOO_WIDE)
        return !problem_set(problem, PMTAP_E_UNSUPPORTED, "name the counters that it is made of",
                            "%s needs several passes on %.100s", input->name, chip);
    if (input->kind == INPUT_CONSTANT && !plan->agent->constants[input->constant])
        return !problem_set(problem, PMTAP_E_ABSENT, NULL, "%s is unknown for this %.100s",
                            input->name, chip);
    return false;
}
