#include "groups.h"

#include "model.h"
#include "node.h"
#include "trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_VARIANTS = 2 };

static struct group_shelf shelf_of(const pmtap_host *host, const char *variants[MAX_VARIANTS + 1])
{
    const struct model *model = pmtap_cpu_model(host);
    variants[0] = model ? model->name : NULL;
    variants[1] = model ? model->family : NULL;
    variants[2] = NULL;
    return (struct group_shelf){.backend = "cpu", .variants = variants};
}

__attribute__((format(printf, 2, 3))) static bool reject(const pmtap_host *host, const char *format,
                                                         ...)
{
    char reason[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    host->reject(host, "groups", reason, NULL);
    return false;
}

static int encode(const pmtap_host *host, const char *name, struct event *event)
{
    *event = (struct event){.name = name, .length = strlen(name)};
    return pmtap_cpu_encode_event(host, event);
}

static bool can_count(const pmtap_host *host, struct event *event)
{
    return event->is_of_node ? pmtap_cpu_node_try(host, event->name) >= 0
                             : !pmtap_cpu_try_event(event).error;
}

/* The first alternative that opens; else, for its reason, the first that is an event at all. */
static const char *choose(const pmtap_host *host, const struct group_event *wanted)
{
    const char *known = NULL;
    for (unsigned i = 0; wanted->choice_count > 1 && i < wanted->choice_count; i++) {
        struct event event;
        const int status = encode(host, wanted->choices[i], &event);
        if (status == PMTAP_OK && can_count(host, &event))
            return wanted->choices[i];
        if (status != PMTAP_E_CONFIG && !known)
            known = wanted->choices[i];
    }
    return known ? known : wanted->choices[0];
}

static bool add_event(const pmtap_host *host, struct chosen_group *group, unsigned place,
                      struct event_list *list)
{
    const struct group_event *wanted = &group->file.events[place];
    const char *name = choose(host, wanted);
    const unsigned index = pmtap_cpu_find_event(list, name, strlen(name));
    group->events[place] = (uint8_t)index;
    if (index < list->count)
        return true;
    if (index == MAX_EVENTS)
        return reject(host, "the group '%s' makes more than %d events", group->file.name,
                      MAX_EVENTS);
    struct event *event = &list->events[list->count++];
    if (encode(host, name, event) != PMTAP_E_CONFIG)
        return true;
    return reject(host, "%.500s:%u: '%s': %s", group->file.path, wanted->line, name, event->reason);
}

event_set pmtap_cpu_inputs_of(const struct chosen_group *group, const struct group_formula *formula)
{
    event_set inputs = 0;
    for (unsigned i = 0; i < group->file.event_count; i++)
        if (formula->needs >> i & 1)
            inputs |= only_event(group->events[i]);
    return inputs;
}

/* All of the group, or none. */
static bool add_to_list(const pmtap_host *host, struct chosen_group *group, struct event_list *list)
{
    const struct group *file = &group->file;
    if (list->bundle_count + file->formula_count > MAX_BUNDLES)
        return reject(host, "the group '%s' makes more than %d formulas", file->name, MAX_BUNDLES);
    const unsigned count_before = list->count;
    for (unsigned i = 0; i < file->event_count; i++) {
        if (!add_event(host, group, i, list)) {
            list->count = count_before;
            return false;
        }
    }
    for (unsigned i = 0; i < file->formula_count; i++)
        list->bundles[list->bundle_count++] = pmtap_cpu_inputs_of(group, &file->formulas[i]);
    return true;
}

static bool is_loaded(const struct groups *groups, const char *path)
{
    for (unsigned i = 0; i < groups->count; i++)
        if (strcmp(groups->items[i]->file.path, path) == 0)
            return true;
    return false;
}

static bool load(const pmtap_host *host, const char *name, struct groups *groups,
                 struct event_list *list)
{
    if (groups->count == MAX_GROUPS)
        return reject(host, "there are more than %d groups", MAX_GROUPS);
    struct chosen_group *group = malloc(sizeof *group);
    if (!group)
        return reject(host, "no memory for the groups");
    const char *variants[MAX_VARIANTS + 1];
    const struct group_shelf shelf = shelf_of(host, variants);
    const int status = group_load(&group->file, &shelf, name);
    bool is_good = status == PMTAP_OK || status == PMTAP_E_UNSUPPORTED;
    if (!is_good) {
        group_reject(&group->file, status, name, host, "groups");
    } else if (!is_loaded(groups, group->file.path)) {
        is_good = add_to_list(host, group, list);
        if (is_good) {
            groups->items[groups->count++] = group;
            return true;
        }
    }
    free(group);
    return is_good;
}

int pmtap_cpu_load_groups(const pmtap_host *host, struct groups *groups, struct event_list *list)
{
    const char *names = host->option(host, "groups");
    char name[GROUP_PATH_SIZE];
    bool is_good = true;
    groups->count = 0;
    while (*names && group_next_name(&names, name))
        is_good &= load(host, name, groups, list);
    return is_good ? PMTAP_OK : PMTAP_E_CONFIG;
}

void pmtap_cpu_free_groups(struct groups *groups)
{
    while (groups->count)
        free(groups->items[--groups->count]);
}

static bool needs_any(const struct chosen_group *group, event_set events)
{
    for (unsigned i = 0; i < group->file.event_count; i++)
        if (events & only_event(group->events[i]))
            return true;
    return false;
}

void pmtap_cpu_name_groups(const struct groups *groups, event_set events, char *text, size_t size)
{
    unsigned count = 0;
    for (unsigned i = 0; i < groups->count; i++)
        count += needs_any(groups->items[i], events);
    const char *before = count > 1 ? " for the groups " : " for the group ";
    for (unsigned i = 0; i < groups->count; i++) {
        if (needs_any(groups->items[i], events)) {
            const size_t used = strlen(text);
            snprintf(text + used, size - used, "%s%s", before, groups->items[i]->file.name);
            before = ", ";
        }
    }
}

void pmtap_cpu_list_groups(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    const char *variants[MAX_VARIANTS + 1];
    const struct group_shelf shelf = shelf_of(host, variants);
    group_offer(&shelf, offer, listener);
}

static void cross_off(void *wanted, const char *name, const char *help)
{
    (void)help;
    const char **word = wanted;
    if (*word && is_word(*word, name))
        *word = NULL;
}

bool pmtap_cpu_is_group(const pmtap_host *host, const char *name)
{
    pmtap_cpu_list_groups(host, cross_off, (void *)&name);
    return !name;
}
