/* From the `events` setting to what the kernel calls each event. */
#ifndef PMTAP_CPU_EVENTS_H
#define PMTAP_CPU_EVENTS_H

#include "sysfs.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_EVENTS = 32, MAX_EVENT_NAME = 512 };

struct event_code {
    uint64_t config, config1, config2;
    uint32_t type;
    bool in_user, in_kernel;
    bool in_hypervisor; /* only for a PMU that can exclude no mode */
};

/* Once encoded it may point into itself: do not copy it. */
struct event {
    const char *name; /* not terminated */
    size_t length;
    struct event_code code;
    bool is_default;     /* stands for the word "auto" */
    bool is_plain;       /* a built-in name without modifiers */
    bool takes_any_mode; /* a PMU's event without modifiers */
    bool is_of_node;     /* node.h counts it, and it has no code */
    int status;          /* PMTAP_E_CONFIG for a bad name */
    const char *reason, *unit;
    double scale;
    char text[SYSFS_PROBLEM_BYTES];
};

/* Bit N stands for a list's event N. */
typedef uint32_t event_set;

enum { MAX_BUNDLES = 64 };

struct event_list {
    unsigned count, bundle_count;
    bool names_auto;
    event_set bundles[MAX_BUNDLES]; /* each formula's inputs, to be counted at the same time */
    struct event events[MAX_EVENTS];
};

static inline event_set only_event(unsigned index)
{
    return (event_set)1 << index;
}

static inline bool is_for_threads(const struct event *event)
{
    return event->status == PMTAP_OK && !event->is_of_node;
}

static inline void set_absent(struct event *event, int status, const char *reason)
{
    event->status = status;
    event->reason = reason;
}

static inline bool is_software(const struct event_code *code, uint64_t config)
{
    return code->type == PERF_TYPE_SOFTWARE && code->config == config;
}

static inline bool needs_pmu(const struct event_code *code)
{
    return code->type != PERF_TYPE_SOFTWARE && code->type != PERF_TYPE_TRACEPOINT;
}

/* These open in user mode too, and then stay at zero. */
static inline bool happens_in_kernel(const struct event_code *code)
{
    return code->type == PERF_TYPE_TRACEPOINT ||
           is_software(code, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(code, PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* Starts the list with the `events` setting. Rejects each bad name, which stays in the list, and
 * returns PMTAP_E_CONFIG if there was one. */
int pmtap_cpu_parse_events(const pmtap_host *host, struct event_list *list);

/* Ends the list with what "auto" stands for. */
int pmtap_cpu_add_defaults(const pmtap_host *host, struct event_list *list);

/* The index of the event of that name, or list->count. */
unsigned pmtap_cpu_find_event(const struct event_list *list, const char *name, size_t length);

/* Completes an event that has only its name, and tells the host nothing. Returns its status. */
int pmtap_cpu_encode_event(const pmtap_host *host, struct event *event);
void pmtap_cpu_spell_event(const struct event *event, char name[MAX_EVENT_NAME]);

/* The names that need no library. Letter case is ignored, in any locale. */
bool pmtap_cpu_encode_generic(struct event *event);
bool pmtap_cpu_encode_modes(const char *modes, size_t length, struct event_code *code);
void pmtap_cpu_list_generic(pmtap_offer offer, void *listener);
bool pmtap_cpu_same_name(const char *a, size_t a_length, const char *b, size_t b_length);

static inline bool is_word(const char *text, const char *word)
{
    return pmtap_cpu_same_name(text, strlen(text), word, strlen(word));
}

/* What to count instead, if the name is one of PAPI's presets; otherwise null. */
const char *pmtap_cpu_advise_on_preset(const struct event *event);

/* These load libpfm4. Encoding returns null, or why it failed. */
const char *pmtap_cpu_encode_libpfm(const char *name, struct event_code *code);
void pmtap_cpu_list_libpfm(pmtap_offer offer, void *listener);
void pmtap_cpu_diagnose_libpfm(pmtap_verdict tell, void *listener);

#endif
