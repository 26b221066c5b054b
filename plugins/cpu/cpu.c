/* The cpu backend: per-thread counters from perf_event. */
#include "diagnose.h"
#include "thread.h"

#include <stdio.h>
#include <string.h>

/* Warning ---------------------------------------------------------------------------------- */

static bool is_absent_here(const struct event *event)
{
    return event->status != PMTAP_OK && event->status != PMTAP_E_CONFIG;
}

/* One line for all the events that share the reason of `first`, unless an earlier one does. */
static void warn_of_reason(const pmtap_host *host, const struct event_list *list, unsigned first)
{
    const struct event *culprit = &list->events[first];
    char names[MAX_EVENT_NAME], line[MAX_EVENT_NAME + 256];
    size_t used = 0;
    for (unsigned i = 0; i < list->count && used < sizeof names; i++) {
        const struct event *event = &list->events[i];
        if (event->reason != culprit->reason)
            continue;
        if (i < first)
            return;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%.*s", used ? ", " : "",
                                 (int)event->length, event->name);
    }
    snprintf(line, sizeof line, "cannot count %s: %s%s", names, culprit->reason,
             culprit->is_default ? "; counting software events instead" : "");
    host->log(host, culprit->status, line);
}

/* Returns the status of an event that cannot count here, if there is one. */
static int warn_of_absent(const pmtap_host *host, const struct event_list *list)
{
    int status = PMTAP_OK;
    for (unsigned i = 0; i < list->count; i++) {
        if (is_absent_here(&list->events[i])) {
            warn_of_reason(host, list, i);
            status = list->events[i].status;
        }
    }
    return status;
}

/* Describing ------------------------------------------------------------------------------- */

static pmtap_id add_counter(struct cpu_backend *cpu, pmtap_metric metric, unsigned word)
{
    const pmtap_host *host = cpu->host;
    metric.size = sizeof metric;
    metric.type = PMTAP_U64;
    metric.kind = PMTAP_CUMULATIVE;
    metric.scope = PMTAP_OF_THREAD;
    pmtap_id id = host->add_metric(host, &metric);
    if (metric.status != PMTAP_OK)
        return id;
    if (host->add_slot(host, id) < 0) {
        host->log(host, PMTAP_E_FULL, "pmtap has no room for all the events; name fewer");
        return 0;
    }
    cpu->slot_words[cpu->slot_count++] = (uint8_t)word;
    return id;
}

static pmtap_id add_time(struct cpu_backend *cpu, const struct group *group, unsigned word)
{
    char name[32];
    snprintf(name, sizeof name, "group%u-%s", (unsigned)(group - cpu->plan.groups) + 1,
             word == WORD_ENABLED ? "enabled" : "running");
    return add_counter(cpu, (pmtap_metric){.name = name, .unit = "ns"}, group->word + word);
}

static const char *source_name(const struct source *source)
{
    if (source->word >= WORD_FIRST_GROUP)
        return "perf_event";
    return source->word == WORD_CPU_TIME ? "clock_gettime" : "getrusage";
}

/* `metric` brings the times of the event's group, if it may be multiplexed. */
static void add_event(struct cpu_backend *cpu, const struct event *event,
                      const struct source *source, pmtap_metric metric)
{
    const pmtap_attribute attributes[] = {{"source", source_name(source)}, {NULL, NULL}};
    char name[MAX_EVENT_NAME];
    pmtap_cpu_spell_event(event, name);
    metric.name = name;
    metric.status = event->status;
    metric.reason = event->reason;
    if (event->status == PMTAP_OK)
        metric.attributes = attributes;
    if (is_software(&event->code, PERF_COUNT_SW_TASK_CLOCK) ||
        is_software(&event->code, PERF_COUNT_SW_CPU_CLOCK))
        metric.unit = "ns";
    add_counter(cpu, metric, source->word);
}

static void add_events(struct cpu_backend *cpu, const struct event_list *list)
{
    pmtap_id enabled[MAX_EVENTS] = {0}, running[MAX_EVENTS] = {0};
    for (unsigned i = 0; i < list->count; i++) {
        const struct source *source = &cpu->plan.sources[i];
        pmtap_metric times = {0};
        if (source->group && source->group->has_hardware) {
            size_t group = (size_t)(source->group - cpu->plan.groups);
            if (!running[group]) {
                enabled[group] = add_time(cpu, source->group, WORD_ENABLED);
                running[group] = add_time(cpu, source->group, WORD_RUNNING);
            }
            times = (pmtap_metric){.enabled = enabled[group], .running = running[group]};
        }
        add_event(cpu, &list->events[i], source, times);
    }
}

/* Callbacks -------------------------------------------------------------------------------- */

static int cpu_check(const pmtap_host *host)
{
    struct event_list list;
    struct plan plan = {0};
    if (pmtap_cpu_parse_events(host, &list) != PMTAP_OK)
        return PMTAP_E_CONFIG;
    /* The defaults make do with any machine. They come last. */
    while (list.count && list.events[list.count - 1].is_default)
        list.count--;
    if (list.count)
        pmtap_cpu_make_plan(&list, &plan);
    return warn_of_absent(host, &list);
}

static int cpu_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host;
    if (strcmp(key, "events") != 0)
        return PMTAP_OK;
    pmtap_cpu_list_generic(offer, listener);
    pmtap_cpu_list_libpfm(offer, listener);
    return PMTAP_OK;
}

static int cpu_open(const pmtap_host *host, void **self)
{
    struct cpu_backend *cpu = host->reserve(host, sizeof *cpu);
    if (!cpu) {
        host->log(host, PMTAP_E_FULL, "no memory for the counters");
        return PMTAP_E_FULL;
    }
    /* A child of _Fork or clone has had no call of `forked`. */
    pmtap_cpu_close_inherited();
    cpu->host = host;
    struct event_list list;
    pmtap_cpu_parse_events(host, &list);
    pmtap_cpu_make_plan(&list, &cpu->plan);
    warn_of_absent(host, &list);
    add_events(cpu, &list);
    *self = cpu;
    return PMTAP_OK;
}

static void cpu_forked(void *self)
{
    (void)self;
    pmtap_cpu_close_inherited();
}

static uint64_t cpu_bytes_read(void *self)
{
    (void)self;
    return pmtap_cpu_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"events", PMTAP_TEXT, "auto", "Events to count in each region, by perf or libpfm4 name"},
        {0},
    };
    static const pmtap_backend backend = {
        .size = sizeof backend,
        .abi_major = PMTAP_ABI_MAJOR,
        .flags = PMTAP_AUTO | PMTAP_FORK_REOPEN,
        .thread_bytes = sizeof(struct cpu_thread),
        .name = "cpu",
        .version = PMTAP_VERSION,
        .options = options,
        .check = cpu_check,
        .list = cpu_list,
        .diagnose = pmtap_cpu_diagnose,
        .open = cpu_open,
        .forked = cpu_forked,
        .thread_open = pmtap_cpu_thread_open,
        .thread_read = pmtap_cpu_thread_read,
        .thread_close = pmtap_cpu_thread_close,
        .bytes_read = cpu_bytes_read,
    };
    (void)host_abi_major;
    return &backend;
}
