#include "describe.h"

#include <stdio.h>

enum { METRIC_NAME_SIZE = MAX_EVENT_NAME + 16 };

/* Warning ---------------------------------------------------------------------------------- */

static bool is_absent_here(const struct event *event)
{
    return event->status != PMTAP_OK && event->status != PMTAP_E_CONFIG;
}

/* One line for all the events that share the reason of `first`, unless an earlier one does. */
static void warn_of_reason(const pmtap_host *host, const struct event_list *list,
                           const struct groups *groups, unsigned first)
{
    const struct event *culprit = &list->events[first];
    char names[MAX_EVENT_NAME], line[2 * MAX_EVENT_NAME + 2 * SYSFS_PROBLEM_BYTES];
    size_t used = 0;
    unsigned unnamed = 0;
    event_set absent = 0;
    for (unsigned i = 0; i < list->count; i++) {
        const struct event *event = &list->events[i];
        if (!is_absent_here(event) || strcmp(event->reason, culprit->reason) != 0)
            continue;
        if (i < first)
            return;
        absent |= only_event(i);
        if (used && used + event->length > sizeof names / 2)
            unnamed++;
        else
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%.*s", used ? ", " : "",
                                     (int)event->length, event->name);
    }
    char more[MAX_EVENT_NAME] = "";
    if (unnamed)
        snprintf(more, sizeof more, " and %u more", unnamed);
    pmtap_cpu_name_groups(groups, absent, more, sizeof more);
    snprintf(line, sizeof line, "cannot count %s%s: %s%s", names, more, culprit->reason,
             culprit->is_default ? "; counting software events instead" : "");
    host->log(host, culprit->status, line);
}

static void warn_of_group(const pmtap_host *host, const struct group *group)
{
    char line[2048];
    snprintf(line, sizeof line, "cannot count %s: %s", group->name, group->absent);
    host->log(host, PMTAP_E_UNSUPPORTED, line);
}

int pmtap_cpu_warn_of_absent(const pmtap_host *host, const struct event_list *list,
                             const struct groups *groups)
{
    int status = PMTAP_OK;
    for (unsigned i = 0; i < list->count; i++) {
        if (is_absent_here(&list->events[i])) {
            warn_of_reason(host, list, groups, i);
            status = list->events[i].status;
        }
    }
    for (unsigned i = 0; i < groups->count; i++) {
        if (groups->items[i]->file.absent) {
            warn_of_group(host, &groups->items[i]->file);
            status = PMTAP_E_UNSUPPORTED;
        }
    }
    return status;
}

/* Metrics ---------------------------------------------------------------------------------- */

struct describer {
    struct cpu_backend *cpu;
    const struct event_list *list;
    pmtap_id times[MAX_WORDS]; /* by word, once described */
};

static pmtap_id add_counter(struct cpu_backend *cpu, pmtap_metric metric, unsigned word)
{
    const pmtap_host *host = cpu->host;
    metric.size = sizeof metric;
    metric.type = PMTAP_U64;
    metric.kind = PMTAP_METRIC_CUMULATIVE;
    metric.scope = cpu->plan.heirs == NO_HEIRS ? PMTAP_OF_THREAD : PMTAP_OF_PROCESS;
    pmtap_id id = host->add_metric(host, &metric);
    if (metric.status < 0)
        return id;
    if (host->add_slot(host, id) < 0) {
        host->log(host, PMTAP_E_FULL, "pmtap has no room for all the events; name fewer");
        return 0;
    }
    cpu->slot_words[cpu->slot_count++] = (uint8_t)word;
    return id;
}

static unsigned number_of(const struct plan *plan, const struct batch *batch)
{
    return (unsigned)(batch - plan->batches) + 1;
}

/* A batch that waits for its step is wanted all the while, although the kernel has it disabled. */
static pmtap_id time_of(struct describer *describer, const struct batch *batch, unsigned which)
{
    const unsigned word =
        batch->turn && which == WORD_ENABLED ? WORD_ALL_TURNS : batch->word + which;
    if (!describer->times[word]) {
        char name[32];
        snprintf(name, sizeof name, "set%u-%s", number_of(&describer->cpu->plan, batch),
                 which == WORD_ENABLED ? "enabled" : "running");
        describer->times[word] =
            add_counter(describer->cpu, (pmtap_metric){.name = name, .unit = "ns"}, word);
    }
    return describer->times[word];
}

/* An event has its own name in the first batch that has it, and NAME@N in batch N after that. */
static void name_metric(const struct describer *describer, unsigned index,
                        const struct batch *batch, char name[METRIC_NAME_SIZE])
{
    const struct plan *plan = &describer->cpu->plan;
    pmtap_cpu_spell_event(&describer->list->events[index], name);
    if (batch && batch->events & only_event(index) && batch != plan->sources[index].batch)
        snprintf(strchr(name, '\0'), METRIC_NAME_SIZE - MAX_EVENT_NAME, "@%u",
                 number_of(plan, batch));
}

static const char *source_name(const struct source *source)
{
    if (source->word >= WORD_ALL_TURNS)
        return "perf_event";
    return source->word == WORD_CPU_TIME ? "clock_gettime" : "getrusage";
}

/* What a process's count takes in that it should not, or null. */
static const char *impurity(const struct plan *plan, const struct source *source)
{
    if (plan->heirs != NO_HEIRS && source->word < WORD_ALL_TURNS)
        return "without perf_event, it includes pmtap's own threads";
    return plan->heirs == NEW_THREADS_AND_PROCESSES
               ? "before Linux 5.13, it includes child processes"
               : NULL;
}

static void add_event(struct describer *describer, unsigned index, const struct source *source)
{
    const struct event *event = &describer->list->events[index];
    const pmtap_attribute attributes[] = {{"source", source_name(source)}, {NULL, NULL}};
    char name[METRIC_NAME_SIZE];
    name_metric(describer, index, source->batch, name);
    pmtap_metric metric = {.name = name,
                           .unit = event->unit,
                           .scale = event->scale,
                           .status = event->status,
                           .reason = event->reason};
    if (event->status == PMTAP_OK) {
        metric.attributes = attributes;
        metric.reason = impurity(&describer->cpu->plan, source);
        metric.status = metric.reason ? PMTAP_ESTIMATED : PMTAP_OK;
    }
    if (source->batch && source->batch->has_hardware) {
        metric.enabled = time_of(describer, source->batch, WORD_ENABLED);
        metric.running = time_of(describer, source->batch, WORD_RUNNING);
    }
    if (is_software(&event->code, PERF_COUNT_SW_TASK_CLOCK) ||
        is_software(&event->code, PERF_COUNT_SW_CPU_CLOCK))
        metric.unit = "ns";
    add_counter(describer->cpu, metric, source->word);
}

/* Only hardware events have copies, and only in batches without software events. */
static void add_copies(struct describer *describer, const struct batch *batch)
{
    for (unsigned i = 0, member = 0; i < describer->list->count; i++) {
        if (!(batch->events & only_event(i)))
            continue;
        const struct source source = {(uint8_t)(batch->word + group_words(member++)), batch};
        if (batch != describer->cpu->plan.sources[i].batch)
            add_event(describer, i, &source);
    }
}

/* Formulas --------------------------------------------------------------------------------- */

/* The batch that has all the hardware events among `inputs`, or null. */
static const struct batch *batch_of(const struct plan *plan, event_set inputs)
{
    event_set hardware = 0;
    for (unsigned i = 0; i < plan->batch_count; i++)
        if (plan->batches[i].has_hardware)
            hardware |= plan->batches[i].events & inputs;
    for (unsigned i = 0; i < plan->batch_count; i++)
        if (!(hardware & ~plan->batches[i].events))
            return &plan->batches[i];
    return NULL;
}

static void add_formula(const struct describer *describer, const struct chosen_group *group,
                        const struct group_formula *formula, char (*names)[METRIC_NAME_SIZE])
{
    const struct cpu_backend *cpu = describer->cpu;
    const struct batch *batch = batch_of(&cpu->plan, pmtap_cpu_inputs_of(group, formula));
    if (!batch && cpu->plan.batch_count)
        group_warn_of_split(formula, cpu->host);
    const char *chosen[GROUP_EVENT_LIMIT];
    for (unsigned i = 0; i < group->file.event_count; i++) {
        name_metric(describer, group->events[i], batch, names[group->events[i]]);
        chosen[i] = names[group->events[i]];
    }
    group_define_formula(&group->file, formula, cpu->host, chosen);
}

/* Not inlined, so that a run without groups does without this much stack. */
__attribute__((noinline)) static void add_group(const struct describer *describer,
                                                const struct chosen_group *group)
{
    const struct group *file = &group->file;
    char names[MAX_EVENTS][METRIC_NAME_SIZE];
    if (file->absent)
        add_counter(describer->cpu,
                    (pmtap_metric){
                        .name = file->name, .status = PMTAP_E_UNSUPPORTED, .reason = file->absent},
                    0);
    for (unsigned i = 0; i < file->formula_count; i++)
        add_formula(describer, group, &file->formulas[i], names);
}

void pmtap_cpu_describe(struct cpu_backend *cpu, const struct event_list *list,
                        const struct groups *groups)
{
    struct describer describer = {.cpu = cpu, .list = list};
    for (unsigned i = 0; i < list->count; i++)
        if (!list->events[i].is_of_node)
            add_event(&describer, i, &cpu->plan.sources[i]);
    for (unsigned i = 0; i < cpu->plan.batch_count; i++)
        add_copies(&describer, &cpu->plan.batches[i]);
    for (unsigned i = 0; i < groups->count; i++)
        add_group(&describer, groups->items[i]);
}
