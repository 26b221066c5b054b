/* From the `events` setting to what the kernel calls each event. */
#ifndef PMTAP_CPU_EVENTS_H
#define PMTAP_CPU_EVENTS_H

#include "pmtap_plugin.h"

#include <linux/perf_event.h>
#include <stdbool.h>

enum { MAX_EVENTS = 32, MAX_EVENT_NAME = 512 };

struct event_code {
    uint64_t config, config1, config2;
    uint32_t type;
    bool in_user, in_kernel;
};

struct event {
    const char *name; /* not terminated */
    size_t length;
    struct event_code code;
    bool is_default; /* stands for the word "auto" */
    bool is_plain;   /* a built-in name without modifiers */
    int status;      /* PMTAP_E_CONFIG if the host has been told to reject it */
    const char *reason;
};

struct event_list {
    struct event events[MAX_EVENTS];
    unsigned count;
};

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

/* Rejects each bad name and returns PMTAP_E_CONFIG if there was one. Bad names stay in the list. */
int pmtap_cpu_parse_events(const pmtap_host *host, struct event_list *list);
void pmtap_cpu_spell_event(const struct event *event, char name[MAX_EVENT_NAME]);

/* The names that need no library. Letter case is ignored, in any locale. */
bool pmtap_cpu_encode_generic(struct event *event);
void pmtap_cpu_list_generic(pmtap_offer offer, void *listener);
bool pmtap_cpu_same_name(const char *a, size_t a_length, const char *b, size_t b_length);

/* What to count instead, if the name is one of PAPI's presets; otherwise null. */
const char *pmtap_cpu_advise_on_preset(const struct event *event);

/* These load libpfm4. Encoding returns null, or why it failed. */
const char *pmtap_cpu_encode_libpfm(const char *name, struct event_code *code);
void pmtap_cpu_list_libpfm(pmtap_offer offer, void *listener);
void pmtap_cpu_diagnose_libpfm(pmtap_verdict tell, void *listener);

#endif
