/* Parses the `events` setting. */
#include "events.h"

#include "groups.h"
#include "node.h"

#include <stdio.h>
#include <string.h>

static const char between_names[] = ", \t\r\n";
static const char default_events[] = "instructions, cycles, task-clock, page-faults";

/* Moves `event` on to the word that follows it. */
static bool next_word(struct event *event)
{
    event->name += event->length;
    event->name += strspn(event->name, between_names);
    event->length = pmtap_cpu_event_length(event->name, between_names);
    return event->length > 0;
}

unsigned pmtap_cpu_find_event(const struct event_list *list, const char *name, size_t length)
{
    unsigned i = 0;
    while (i < list->count &&
           !pmtap_cpu_same_name(list->events[i].name, list->events[i].length, name, length))
        i++;
    return i;
}

void pmtap_cpu_spell_event(const struct event *event, char name[MAX_EVENT_NAME])
{
    size_t length = event->length < MAX_EVENT_NAME ? event->length : MAX_EVENT_NAME - 1;
    memcpy(name, event->name, length);
    name[length] = '\0';
}

static int refuse(struct event *event, const char *reason)
{
    set_absent(event, reason ? PMTAP_E_CONFIG : PMTAP_OK, reason);
    return event->status;
}

static int encode_sysfs(const pmtap_host *host, struct event *event, const char *name)
{
    struct sysfs_event found;
    event->status = pmtap_cpu_encode_sysfs(host, name, &found, event->text);
    if (event->status != PMTAP_OK) {
        event->reason = event->text;
        return event->status;
    }
    event->takes_any_mode = !*found.modifiers;
    event->code = (struct event_code){.type = found.type,
                                      .config = found.config[0],
                                      .config1 = found.config[1],
                                      .config2 = found.config[2],
                                      .in_user = event->takes_any_mode};
    event->code.in_kernel = event->takes_any_mode && happens_in_kernel(&event->code);
    if (!event->takes_any_mode &&
        !pmtap_cpu_encode_modes(found.modifiers, strlen(found.modifiers), &event->code))
        return refuse(event, "only u and k may follow the last slash of the event");
    event->scale = found.scale;
    event->unit = *found.unit ? memcpy(event->text, found.unit, sizeof found.unit) : NULL;
    return PMTAP_OK;
}

int pmtap_cpu_encode_event(const pmtap_host *host, struct event *event)
{
    if (pmtap_cpu_encode_generic(event))
        return PMTAP_OK;
    if (pmtap_cpu_advise_on_preset(event))
        return refuse(event, "a PAPI preset, not an event");
    if (event->length >= MAX_EVENT_NAME)
        return refuse(event, "overlong event name");
    char name[MAX_EVENT_NAME];
    pmtap_cpu_spell_event(event, name);
    event->is_of_node = pmtap_cpu_is_node_event(host, name);
    if (event->is_of_node)
        return PMTAP_OK;
    if (strchr(name, '/'))
        return encode_sysfs(host, event, name);
    return refuse(event, pmtap_cpu_encode_libpfm(name, &event->code));
}

static void reject_name(const pmtap_host *host, const struct event *event)
{
    char name[MAX_EVENT_NAME], reason[MAX_EVENT_NAME + 256];
    const char *advice = pmtap_cpu_advise_on_preset(event);
    pmtap_cpu_spell_event(event, name);
    if (advice) {
        snprintf(reason, sizeof reason,
                 "'%s' is a PAPI preset, not an event; %s; or count it with backends = papi and "
                 "papi.events",
                 name, advice);
        host->reject(host, "events", reason, NULL);
    } else if (pmtap_cpu_is_group(host, name)) {
        snprintf(reason, sizeof reason, "'%s' is a group, not an event; name it in cpu.groups",
                 name);
        host->reject(host, "events", reason, NULL);
    } else {
        host->reject(host, "events", event->reason, event->reason == event->text ? NULL : name);
    }
}

static int reject_surplus(const pmtap_host *host, const struct event *first)
{
    char name[MAX_EVENT_NAME], reason[MAX_EVENT_NAME + 64];
    pmtap_cpu_spell_event(first, name);
    snprintf(reason, sizeof reason, "more than %d events; the list is cut at '%s'", MAX_EVENTS,
             name);
    host->reject(host, "events", reason, NULL);
    return PMTAP_E_CONFIG;
}

static int add_words(const pmtap_host *host, struct event_list *list, const char *words)
{
    int status = PMTAP_OK;
    for (struct event word = {.name = words, .is_default = words == default_events};
         next_word(&word);) {
        if (pmtap_cpu_same_name(word.name, word.length, "auto", strlen("auto"))) {
            list->names_auto = true;
        } else if (pmtap_cpu_find_event(list, word.name, word.length) == list->count) {
            if (list->count == MAX_EVENTS)
                return reject_surplus(host, &word);
            struct event *event = &list->events[list->count++];
            *event = word;
            if (pmtap_cpu_encode_event(host, event) == PMTAP_E_CONFIG) {
                reject_name(host, event);
                status = PMTAP_E_CONFIG;
            }
        }
    }
    return status;
}

int pmtap_cpu_parse_events(const pmtap_host *host, struct event_list *list)
{
    list->count = list->bundle_count = 0;
    list->names_auto = false;
    return add_words(host, list, host->option(host, "events"));
}

int pmtap_cpu_add_defaults(const pmtap_host *host, struct event_list *list)
{
    return add_words(host, list, default_events);
}
