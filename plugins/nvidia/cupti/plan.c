#include "plan.h"

#include <string.h>

struct planner {
    struct plan *plan;
    const struct request *request;
    const struct chip *chip;
    struct problem *problem;
    bool has_failed;
};

static uint64_t bit(unsigned index)
{
    return UINT64_C(1) << index;
}

static size_t names_of(const struct plan *plan, uint64_t members, const char **names)
{
    size_t count = 0;
    for (unsigned i = 0; i < plan->metric_count; i++) {
        if (members & bit(i))
            names[count++] = plan->metrics[i].name;
    }
    return count;
}

static size_t passes_of_names(struct planner *planner, const char **names, size_t count)
{
    struct recipe recipe = {0};
    if (!planner->has_failed)
        planner->has_failed =
            !chip_make_recipe(planner->chip, names, count, &recipe, planner->problem);
    size_t passes = recipe.passes;
    recipe_free(&recipe);
    return passes;
}

static bool fits_one_pass(struct planner *planner, uint64_t members)
{
    const char *names[PLAN_METRIC_LIMIT];
    return passes_of_names(planner, names, names_of(planner->plan, members, names)) == 1;
}

/* Of the alternatives, the first that the chip has, or else the first. Returns its index. */
static unsigned choose(struct planner *planner, const char *const *choices, unsigned count)
{
    struct plan *plan = planner->plan;
    struct planned_metric chosen = {.name = choices[0]};
    for (unsigned i = 0; i < count && !chosen.passes; i++) {
        const char *name = choices[i];
        if ((chosen.passes = passes_of_names(planner, &name, 1)))
            chosen.name = name;
    }
    if (chosen.passes && strstr(chosen.name, "_sass_"))
        chosen.passes = PLAN_PATCHED;
    for (unsigned i = 0; i < plan->metric_count; i++) {
        if (strcmp(plan->metrics[i].name, chosen.name) == 0)
            return i;
    }
    if (plan->metric_count == PLAN_METRIC_LIMIT) {
        planner->has_failed = !problem_set(planner->problem, PMTAP_E_CONFIG, "ask for fewer",
                                           "the groups and metrics make more than 64 counters");
        return 0;
    }
    plan->metrics[plan->metric_count] = chosen;
    return plan->metric_count++;
}

static bool place_together(struct planner *planner, uint64_t members)
{
    struct plan *plan = planner->plan;
    for (unsigned i = 0; i < plan->set_count; i++) {
        if ((plan->sets[i].members & members) == members)
            return true;
    }
    for (unsigned i = 0; i < plan->set_count; i++) {
        if (fits_one_pass(planner, plan->sets[i].members | members)) {
            plan->sets[i].members |= members;
            return true;
        }
    }
    unsigned limit = planner->request->may_rotate ? PLAN_SET_LIMIT : 1;
    if (plan->set_count == limit || !fits_one_pass(planner, members))
        return false;
    plan->sets[plan->set_count++].members = members;
    return true;
}

static uint64_t inputs_of(const struct plan *plan, unsigned group, uint64_t needs)
{
    uint64_t members = 0;
    for (unsigned event = 0; event < GROUP_EVENT_LIMIT; event++)
        members |= needs & bit(event) ? bit(plan->choices[group][event]) : 0;
    return members;
}

/* A formula's inputs stay in one set where the hardware allows. */
static void pack(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    uint64_t usable = 0;
    for (unsigned i = 0; i < plan->metric_count; i++)
        usable |= plan->metrics[i].passes == 1 ? bit(i) : 0;
    if (!usable || place_together(planner, usable))
        return;
    for (unsigned g = 0; g < planner->request->group_count; g++) {
        const struct group *group = &planner->request->groups[g];
        for (unsigned f = 0; f < group->formula_count; f++) {
            uint64_t inputs = inputs_of(plan, g, group->formulas[f].needs) & usable;
            if (inputs)
                place_together(planner, inputs);
        }
    }
    for (unsigned i = 0; i < plan->metric_count; i++) {
        if (usable & bit(i))
            place_together(planner, bit(i));
    }
}

bool plan_make(struct plan *plan, const struct request *request, const struct chip *chip,
               struct problem *problem)
{
    struct planner planner = {plan, request, chip, problem, false};
    memset(plan, 0, sizeof *plan);
    for (unsigned g = 0; g < request->group_count; g++) {
        const struct group *group = &request->groups[g];
        for (unsigned e = 0; e < group->event_count; e++)
            plan->choices[g][e] =
                (uint8_t)choose(&planner, group->events[e].choices, group->events[e].choice_count);
    }
    for (unsigned i = 0; i < request->metrics.count; i++)
        plan->metrics[choose(&planner, &request->metrics.names[i], 1)].is_by_name = true;
    pack(&planner);
    for (unsigned i = 0; i < plan->set_count && !planner.has_failed; i++) {
        struct metric_set *set = &plan->sets[i];
        set->count = names_of(plan, set->members, set->names);
        planner.has_failed = !chip_make_recipe(chip, set->names, set->count, &set->recipe, problem);
    }
    if (planner.has_failed)
        plan_free(plan);
    return !planner.has_failed;
}

void plan_free(struct plan *plan)
{
    for (; plan->set_count; plan->set_count--)
        recipe_free(&plan->sets[plan->set_count - 1].recipe);
}
