/* Parses the `events` setting. */
#include "events.h"

#include <stdio.h>
#include <string.h>

static const char separators[] = ", \t\r\n";
static const char default_events[] = "instructions, cycles, task-clock, page-faults";

/* Moves `event` on to the word that follows it. */
static bool next_word(struct event *event)
{
    event->name += event->length;
    event->name += strspn(event->name, separators);
    event->length = strcspn(event->name, separators);
    return event->length > 0;
}

static bool is_listed(const struct event_list *list, const struct event *event)
{
    for (const struct event *other = list->events; other < list->events + list->count; other++)
        if (pmtap_cpu_same_name(other->name, other->length, event->name, event->length))
            return true;
    return false;
}

void pmtap_cpu_spell_event(const struct event *event, char name[MAX_EVENT_NAME])
{
    size_t length = event->length < MAX_EVENT_NAME ? event->length : MAX_EVENT_NAME - 1;
    memcpy(name, event->name, length);
    name[length] = '\0';
}

static int reject_preset(const pmtap_host *host, struct event *event, const char *advice)
{
    char name[MAX_EVENT_NAME], reason[MAX_EVENT_NAME + 128];
    pmtap_cpu_spell_event(event, name);
    snprintf(reason, sizeof reason, "'%s' is a PAPI preset, not an event; %s", name, advice);
    host->reject(host, "events", reason, NULL);
    event->reason = "a PAPI preset, not an event";
    event->status = PMTAP_E_CONFIG;
    return event->status;
}

static int encode(const pmtap_host *host, struct event *event)
{
    if (pmtap_cpu_encode_generic(event))
        return PMTAP_OK;
    const char *advice = pmtap_cpu_advise_on_preset(event);
    if (advice)
        return reject_preset(host, event, advice);
    char name[MAX_EVENT_NAME];
    pmtap_cpu_spell_event(event, name);
    event->reason = event->length < MAX_EVENT_NAME ? pmtap_cpu_encode_libpfm(name, &event->code)
                                                   : "overlong event name";
    if (event->reason) {
        event->status = PMTAP_E_CONFIG;
        host->reject(host, "events", event->reason, name);
    }
    return event->status;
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

static int add_words(const pmtap_host *host, struct event_list *list, struct event word,
                     bool *saw_auto)
{
    int status = PMTAP_OK;
    while (next_word(&word)) {
        if (pmtap_cpu_same_name(word.name, word.length, "auto", strlen("auto"))) {
            *saw_auto = true;
        } else if (!is_listed(list, &word)) {
            if (list->count == MAX_EVENTS)
                return reject_surplus(host, &word);
            list->events[list->count] = word;
            if (encode(host, &list->events[list->count++]) != PMTAP_OK)
                status = PMTAP_E_CONFIG;
        }
    }
    return status;
}

int pmtap_cpu_parse_events(const pmtap_host *host, struct event_list *list)
{
    const struct event named = {.name = host->option(host, "events")};
    const struct event defaults = {.name = default_events, .is_default = true};
    bool saw_auto = false;
    list->count = 0;
    int status = add_words(host, list, named, &saw_auto);
    if ((saw_auto || list->count == 0) && add_words(host, list, defaults, &saw_auto) != PMTAP_OK)
        return PMTAP_E_CONFIG;
    return status;
}
