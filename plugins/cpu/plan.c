#include "plan.h"

#include "core_kinds.h"
#include "packing.h"
#include "trial.h"

_Static_assert(MAX_WORDS <= UINT8_MAX, "a word's index is a byte");

static struct batch *start_batch(struct plan *plan)
{
    struct batch *batch = &plan->batches[plan->batch_count];
    *batch = (struct batch){.first = (uint8_t)plan->code_count, .word = (uint8_t)word_count(plan)};
    plan->batch_count++;
    return batch;
}

static void add_to_last_batch(struct plan *plan, const struct event_list *list, unsigned index)
{
    const struct event_code *code = &list->events[index].code;
    struct batch *batch = &plan->batches[plan->batch_count - 1];
    if (!plan->sources[index].batch)
        plan->sources[index] =
            (struct source){(uint8_t)(batch->word + group_words(batch->count)), batch};
    batch->count++;
    batch->events |= only_event(index);
    batch->has_hardware |= needs_pmu(code);
    batch->has_software |= !needs_pmu(code);
    plan->codes[plan->code_count++] = *code;
}

/* Hardware --------------------------------------------------------------------------------- */

static void place_hardware(struct event_list *list, struct plan *plan)
{
    event_set sets[MAX_EVENTS];
    const unsigned count = pmtap_cpu_pack(list, sets);
    plan->turn_count = plan->turns_by_step && count > 1 ? count : 0;
    for (unsigned set = 0; set < count; set++) {
        start_batch(plan)->turn = (uint8_t)(plan->turn_count ? set + 1 : 0);
        for (unsigned i = 0; i < list->count; i++)
            if (sets[set] & only_event(i))
                add_to_last_batch(plan, list, i);
    }
}

/* Aims a batch's events at one kind of core. Only the generic ones mean the same on each. */
static bool aim(const struct event_code *codes, unsigned count, uint32_t pmu,
                struct event_code *aimed)
{
    for (unsigned i = 0; i < count; i++) {
        if (codes[i].type != PERF_TYPE_HARDWARE && codes[i].type != PERF_TYPE_HW_CACHE)
            return false;
        aimed[i] = codes[i];
        aimed[i].config = (uint64_t)pmu << 32 | (uint32_t)codes[i].config;
    }
    return true;
}

/* Gives a batch a copy for each further kind of core, if they all can count it. */
static void copy_to_kinds(struct plan *plan, const struct batch *batch, const uint32_t *pmus,
                          unsigned kinds)
{
    struct event_code *codes = &plan->codes[batch->first], aimed[MAX_EVENTS];
    for (unsigned kind = 0; kind < kinds; kind++)
        if (!aim(codes, batch->count, pmus[kind], aimed) ||
            pmtap_cpu_try_group(aimed, batch->count).error)
            return;
    aim(codes, batch->count, pmus[0], codes);
    for (unsigned kind = 1; kind < kinds; kind++) {
        struct batch *copy = start_batch(plan);
        copy->count = batch->count;
        copy->adds_to = batch->word;
        copy->turn = batch->turn;
        copy->has_hardware = true;
        aim(codes, batch->count, pmus[kind], &plan->codes[copy->first]);
        plan->code_count += copy->count;
    }
}

/* Scaling one kind's counts by time would invent the work done on the others. */
static void cover_every_core(const pmtap_host *host, struct plan *plan, unsigned codes_to_come)
{
    uint32_t pmus[MAX_CORE_KINDS];
    const unsigned originals = plan->batch_count;
    const unsigned kinds = originals ? pmtap_cpu_find_core_kinds(host, pmus) : 0;
    plan->is_hybrid = kinds > 1;
    for (unsigned i = 0; plan->is_hybrid && i < originals; i++)
        if (plan->code_count + (kinds - 1) * plan->batches[i].count + codes_to_come <= MAX_EVENTS)
            copy_to_kinds(plan, &plan->batches[i], pmus, kinds);
}

/* Software --------------------------------------------------------------------------------- */

static bool fits_last_batch(struct plan *plan, const struct event_code *code)
{
    if (plan->batch_count == 0)
        return false;
    const struct batch *last = &plan->batches[plan->batch_count - 1];
    /* Hardware batches take turns if there are several, and software events need not. */
    if (!last->has_software && (plan->batch_count > 1 || plan->is_hybrid))
        return false;
    plan->codes[plan->code_count] = *code;
    struct trial together = pmtap_cpu_try_group(&plan->codes[last->first], last->count + 1U);
    return !together.error && together.ran;
}

/* Returns 0 or an errno value. */
static int add_software(struct plan *plan, struct event_list *list, unsigned index)
{
    const int error = pmtap_cpu_try_event(&list->events[index]).error;
    if (error)
        return error;
    if (!fits_last_batch(plan, &list->events[index].code))
        start_batch(plan);
    add_to_last_batch(plan, list, index);
    return 0;
}

/* getrusage knows the faults too, and needs neither permission nor a descriptor. */
static bool take_from_usage(struct plan *plan, const struct event *event, struct source *source)
{
    if (!event->is_plain)
        return false;
    if (is_software(&event->code, PERF_COUNT_SW_PAGE_FAULTS))
        source->word = WORD_FAULTS;
    else if (is_software(&event->code, PERF_COUNT_SW_PAGE_FAULTS_MIN))
        source->word = WORD_MINOR_FAULTS;
    else if (is_software(&event->code, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
        source->word = WORD_MAJOR_FAULTS;
    else
        return false;
    plan->reads_usage = true;
    return true;
}

static void place_software(struct plan *plan, struct event_list *list, unsigned index)
{
    struct event *event = &list->events[index];
    struct source *source = &plan->sources[index];
    /* A machine's first open waits some 15 ms for RCU. But a process's usage has our threads'. */
    const bool avoids_opening = event->is_default && plan->heirs == NO_HEIRS;
    if (happens_in_kernel(&event->code) && !event->code.in_kernel) {
        set_absent(event, PMTAP_E_UNSUPPORTED, "this happens only in the kernel, which :u omits");
    } else if (!avoids_opening || !take_from_usage(plan, event, source)) {
        int error = add_software(plan, list, index);
        if (error && !take_from_usage(plan, event, source))
            pmtap_cpu_explain(event, error);
    }
}

/* The time for which a thread's batch is enabled is the time that the thread runs, so task-clock
 * needs no counter, and a hardware batch keeps its user-space reads. */
static void place_task_clock(struct plan *plan, struct event_list *list, unsigned index)
{
    if (plan->batch_count == 0 && plan->heirs != NO_HEIRS && add_software(plan, list, index) == 0)
        return;
    plan->reads_cpu_time = plan->batch_count == 0;
    plan->sources[index].word = plan->reads_cpu_time ? WORD_CPU_TIME
                                : plan->turn_count   ? WORD_ALL_TURNS
                                                     : WORD_FIRST_BATCH + WORD_ENABLED;
}

static bool is_task_clock(const struct event *event)
{
    return is_for_threads(event) && is_software(&event->code, PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_other_software(const struct event *event)
{
    return is_for_threads(event) && !needs_pmu(&event->code) && !is_task_clock(event);
}

void pmtap_cpu_make_plan(const pmtap_host *host, struct event_list *list, struct plan *plan)
{
    place_hardware(list, plan);
    unsigned software_count = 0;
    for (unsigned i = 0; i < list->count; i++)
        software_count += is_other_software(&list->events[i]);
    cover_every_core(host, plan, software_count);
    /* The last default stands in for hardware events; beside them it would cost a system call. */
    if (plan->batch_count && list->events[list->count - 1].is_default &&
        is_other_software(&list->events[list->count - 1]))
        list->count--;
    for (unsigned i = 0; i < list->count; i++)
        if (is_other_software(&list->events[i]))
            place_software(plan, list, i);
    for (unsigned i = 0; i < list->count; i++)
        if (is_task_clock(&list->events[i]))
            place_task_clock(plan, list, i);
}
