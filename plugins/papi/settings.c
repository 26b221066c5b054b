#include "settings.h"

#include "components.h"
#include "placing.h"

#include <stdio.h>
#include <string.h>

/* PAPI has no presets for a CPU that is newer than itself. */
static const struct group_event defaults[] = {
    {.choices = {"PAPI_TOT_INS", "perf::INSTRUCTIONS"}, .choice_count = 2},
    {.choices = {"PAPI_TOT_CYC", "perf::CYCLES"}, .choice_count = 2},
};

const struct group_shelf pmtap_papi_shelf = {.backend = "papi"};

struct reading {
    struct plan *plan;
    const pmtap_host *host;
    struct group *group;
    struct group_shelf shelf;
    bool is_good, is_full;
};

static void reject(struct reading *reading, const char *key, const char *reason, const char *item)
{
    char text[REASON_SIZE];
    snprintf(text, sizeof text, "%s '%.*s'", reason, EVENT_NAME_SIZE, item);
    reading->host->reject(reading->host, key, text, NULL);
    reading->is_good = false;
}

/* Cuts them off `name`. Any other '=' is PAPI's, as in ":cpu=0". */
static unsigned take_suffixes(char *name)
{
    static const struct {
        const char *text;
        unsigned bit;
    } suffixes[] = {{"=instant", SAID_INSTANT},
                    {"=delta", SAID_DELTA},
                    {"=double", SAID_DOUBLE},
                    {"=thread", SAID_THREAD}};
    unsigned said = 0;
    for (char *last; (last = strrchr(name, '=')); *last = '\0') {
        unsigned bit = 0;
        for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
            if (strcmp(last, suffixes[i].text) == 0)
                bit = suffixes[i].bit;
        if (!bit)
            break;
        said |= bit;
    }
    return said;
}

/* Returns null if it was rejected. */
static const struct event *add(struct reading *reading, const char *key, const char *item)
{
    char name[EVENT_NAME_SIZE];
    if (snprintf(name, sizeof name, "%s", item) >= (int)sizeof name) {
        reject(reading, key, "an event's name takes at most 255 bytes:", item);
        return NULL;
    }
    unsigned said = take_suffixes(name);
    if (!*name || (said & SAID_INSTANT && said & (SAID_DELTA | SAID_THREAD))) {
        reject(reading, key, *name ? "suffixes contradict each other in" : "no event before", item);
        return NULL;
    }
    const struct event *event = pmtap_papi_add_event(reading->plan, name, said);
    if (!event && !reading->is_full)
        reject(reading, key, "more than 32 events, from", item);
    reading->is_full |= !event;
    return event;
}

static const char *choose(const struct plan *plan, const struct group_event *event)
{
    for (unsigned i = 0; event->choice_count > 1 && i < event->choice_count; i++) {
        char name[EVENT_NAME_SIZE];
        snprintf(name, sizeof name, "%s", event->choices[i]);
        take_suffixes(name);
        if (pmtap_papi_can_count(plan, name))
            return event->choices[i];
    }
    return event->choices[0];
}

static uint32_t inputs_of(const struct reading *reading, const struct group_formula *formula,
                          const struct event *const *chosen)
{
    uint32_t inputs = 0;
    for (unsigned i = 0; i < reading->group->event_count; i++)
        if (chosen[i] && formula->needs >> i & 1)
            inputs |= UINT32_C(1) << (chosen[i] - reading->plan->events);
    return inputs;
}

static void add_group(struct reading *reading, const char *name)
{
    struct plan *plan = reading->plan;
    struct group *group = reading->group;
    const struct event *chosen[GROUP_EVENT_LIMIT] = {NULL};
    if (!group_load_or_reject(group, &reading->shelf, name, reading->host, "groups")) {
        reading->is_good = false;
        return;
    }
    for (unsigned i = 0; i < group->event_count; i++)
        chosen[i] = add(reading, "groups", choose(plan, &group->events[i]));
    for (unsigned i = 0; i < group->formula_count && plan->bundle_count < BUNDLE_LIMIT; i++)
        plan->bundles[plan->bundle_count++] = inputs_of(reading, &group->formulas[i], chosen);
}

/* What `choose` gave, without its trials. */
static const struct event *find_chosen(const struct plan *plan, const struct group_event *wanted)
{
    const struct event *absent = NULL;
    for (unsigned i = 0; i < wanted->choice_count; i++) {
        char name[EVENT_NAME_SIZE];
        snprintf(name, sizeof name, "%s", wanted->choices[i]);
        take_suffixes(name);
        const struct event *event = pmtap_papi_find_event(plan, name);
        if (event && event->status == PMTAP_OK)
            return event;
        absent = absent ? absent : event;
    }
    return absent;
}

static void define_formulas(const struct reading *reading, const char *name)
{
    const struct plan *plan = reading->plan;
    struct group *group = reading->group;
    const struct event *chosen[GROUP_EVENT_LIMIT] = {NULL};
    if (group_load(group, &reading->shelf, name) != PMTAP_OK)
        return;
    for (unsigned i = 0; i < group->event_count; i++)
        chosen[i] = find_chosen(plan, &group->events[i]);
    for (unsigned n = 0; n < group->formula_count; n++) {
        const struct group_formula *formula = &group->formulas[n];
        const int set = pmtap_papi_set_of(plan, inputs_of(reading, formula, chosen));
        const char *names[GROUP_EVENT_LIMIT];
        if (set < 0)
            group_warn_of_split(formula, reading->host);
        for (unsigned i = 0; i < group->event_count; i++)
            names[i] = chosen[i] ? pmtap_papi_event_in(plan, chosen[i], set)->name : NULL;
        group_define_formula(group, formula, reading->host, names);
    }
}

/* One file with all three presets would warn of an absent one on most CPUs. */
static const char *const *variants_for(const struct plan *plan)
{
    static const char *const any_precision[] = {"any-precision", NULL};
    return pmtap_papi_can_count(plan, "PAPI_FP_OPS") && !pmtap_papi_can_count(plan, "PAPI_DP_OPS")
               ? any_precision
               : NULL;
}

static uint64_t components_named(const struct reading *reading, const char *events,
                                 const char *groups)
{
    const struct library *papi = &reading->plan->papi;
    struct group *group = reading->group;
    char item[GROUP_PATH_SIZE];
    uint64_t bits = 0;
    while (group_next_name(&events, item))
        bits |= pmtap_papi_components_for(papi, item);
    while (group_next_name(&groups, item)) {
        if (group_load(group, &pmtap_papi_shelf, item) != PMTAP_OK)
            continue;
        for (unsigned i = 0; i < group->event_count; i++)
            for (unsigned n = 0; n < group->events[i].choice_count; n++)
                bits |= pmtap_papi_components_for(papi, group->events[i].choices[n]);
    }
    return bits;
}

bool pmtap_papi_make_plan(struct plan *plan, const pmtap_host *host, struct group *group,
                          bool defines_formulas)
{
    struct reading reading = {plan, host, group, pmtap_papi_shelf, .is_good = true};
    const char *events = host->option(host, "events"), *groups = host->option(host, "groups");
    char item[GROUP_PATH_SIZE];
    const bool takes_defaults = !*events && !*groups;
    if (pmtap_papi_load(&plan->papi, host) == PMTAP_OK)
        pmtap_papi_initialize(
            &plan->papi,
            components_named(&reading, takes_defaults ? defaults[0].choices[0] : events, groups));
    if (*groups)
        reading.shelf.variants = variants_for(plan);
    for (size_t i = 0; takes_defaults && i < sizeof defaults / sizeof *defaults; i++)
        add(&reading, "events", choose(plan, &defaults[i]));
    while (group_next_name(&events, item))
        add(&reading, "events", item);
    for (const char *rest = groups; group_next_name(&rest, item);)
        add_group(&reading, item);
    pmtap_papi_place_events(plan);
    while (defines_formulas && group_next_name(&groups, item))
        define_formulas(&reading, item);
    return reading.is_good;
}
