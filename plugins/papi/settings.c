#include "settings.h"

#include "components.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_EVENTS "PAPI_TOT_INS, PAPI_TOT_CYC"

const struct group_shelf pmtap_papi_shelf = {.backend = "papi"};

struct reading {
    struct plan *plan;
    const pmtap_host *host;
    struct group *group;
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

/* Returns the name of its metric, or null if it was rejected. */
static const char *add(struct reading *reading, const char *key, const char *item)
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
    return event ? event->name : NULL;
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

static void add_group(struct reading *reading, const char *name, bool defines_formulas)
{
    struct group *group = reading->group;
    const char *chosen[GROUP_EVENT_LIMIT];
    if (!group_load_or_reject(group, &pmtap_papi_shelf, name, reading->host, "groups")) {
        reading->is_good = false;
        return;
    }
    for (unsigned i = 0; i < group->event_count; i++)
        chosen[i] = add(reading, "groups", choose(reading->plan, &group->events[i]));
    if (defines_formulas)
        group_define(group, reading->host, chosen);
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
    struct reading reading = {plan, host, group, .is_good = true};
    const char *events = host->option(host, "events"), *groups = host->option(host, "groups");
    char item[GROUP_PATH_SIZE];
    if (!*events && !*groups)
        events = DEFAULT_EVENTS;
    if (pmtap_papi_load(&plan->papi, host) == PMTAP_OK)
        pmtap_papi_initialize(&plan->papi, components_named(&reading, events, groups));
    while (group_next_name(&events, item))
        add(&reading, "events", item);
    while (group_next_name(&groups, item))
        add_group(&reading, item, defines_formulas);
    return reading.is_good;
}
