#include "plan.h"

#include "core_kinds.h"

_Static_assert(MAX_WORDS <= UINT8_MAX, "a word's index is a byte");

struct trial pmtap_cpu_try_group(const struct event_code *codes, unsigned count)
{
    struct counter *members[MAX_EVENTS];
    uint64_t words[WORD_FIRST_COUNT + 2 * MAX_EVENTS] = {0};
    struct trial trial = {.error = pmtap_cpu_open_group(codes, count, members)};
    if (!trial.error) {
        trial.ran = read_group(members[0], count, words) && words[WORD_RUNNING] > 0;
        pmtap_cpu_close_counters(members, count);
    }
    return trial;
}

static bool has_pmu(void)
{
    const struct event_code cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .in_user = true};
    return !means_no_such_event(pmtap_cpu_try_group(&cycles, 1).error);
}

static void set_absent(struct event *event, int status, const char *reason)
{
    event->status = status;
    event->reason = reason;
}

static void explain(struct event *event, int error)
{
    if (means_no_such_event(error) && needs_pmu(&event->code) && !has_pmu())
        set_absent(event, PMTAP_E_ABSENT, "this machine has no hardware counters (no PMU)");
    else if (means_no_such_event(error))
        set_absent(event, PMTAP_E_ABSENT, "this CPU or kernel has no such event");
    else if (error == EACCES && event->code.in_kernel)
        set_absent(event, PMTAP_E_DENIED,
                   "counting in the kernel needs kernel.perf_event_paranoid=1 or CAP_PERFMON");
    else if (error == EACCES)
        set_absent(event, PMTAP_E_DENIED,
                   "counting needs kernel.perf_event_paranoid=2 or CAP_PERFMON");
    else if (error == EPERM)
        set_absent(event, PMTAP_E_DENIED,
                   "perf_event_open is forbidden; a container needs CAP_PERFMON");
    else if (error == ENOSYS)
        set_absent(event, PMTAP_E_UNSUPPORTED, "this kernel or sandbox has no perf_event_open");
    else if (error == EMFILE || error == ENFILE)
        set_absent(event, PMTAP_E_FULL, "too few file descriptors; raise ulimit -n");
    else if (error == EBUSY)
        set_absent(event, PMTAP_E_BUSY, "another program holds the counters");
    else
        set_absent(event, PMTAP_E_UNSUPPORTED, "the kernel cannot count this for one thread");
}

/* Whether the code after the last group can join it. Where an event does not run even alone, as
 * on the other kind of core in a hybrid CPU, a group that does not run proves nothing. */
static bool fits_last_group(const struct plan *plan, bool ran_alone)
{
    if (plan->group_count == 0)
        return false;
    const struct group *last = &plan->groups[plan->group_count - 1];
    /* Hardware groups take turns if there are several, and software events need not. */
    if (!needs_pmu(&plan->codes[plan->code_count]) && !last->has_software &&
        (plan->group_count > 1 || plan->is_hybrid))
        return false;
    struct trial together = pmtap_cpu_try_group(&plan->codes[last->first], last->count + 1U);
    return !together.error && (together.ran || !ran_alone);
}

static struct group *start_group(struct plan *plan)
{
    unsigned word = WORD_FIRST_GROUP;
    for (unsigned i = 0; i < plan->group_count; i++)
        word += group_words(plan->groups[i].count);
    struct group *group = &plan->groups[plan->group_count++];
    *group = (struct group){.first = (uint8_t)plan->code_count, .word = (uint8_t)word};
    return group;
}

/* Returns 0 or an errno value. */
static int add_to_group(struct plan *plan, const struct event_code *code, struct source *source)
{
    struct trial alone = pmtap_cpu_try_group(code, 1);
    if (alone.error)
        return alone.error;
    plan->codes[plan->code_count] = *code;
    if (!fits_last_group(plan, alone.ran))
        start_group(plan);
    struct group *group = &plan->groups[plan->group_count - 1];
    *source = (struct source){(uint8_t)(group->word + group_words(group->count)), group};
    group->count++;
    group->has_hardware |= needs_pmu(code);
    group->has_software |= !needs_pmu(code);
    plan->code_count++;
    return 0;
}

/* Aims a group's events at one kind of core. Only the generic ones mean the same on each. */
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

/* Gives a group a copy for each further kind of core, if they all can count it. */
static void copy_to_kinds(struct plan *plan, const struct group *group, const uint32_t *pmus,
                          unsigned kinds)
{
    struct event_code *codes = &plan->codes[group->first], aimed[MAX_EVENTS];
    for (unsigned kind = 0; kind < kinds; kind++)
        if (!aim(codes, group->count, pmus[kind], aimed) ||
            pmtap_cpu_try_group(aimed, group->count).error)
            return;
    aim(codes, group->count, pmus[0], codes);
    for (unsigned kind = 1; kind < kinds; kind++) {
        struct group *copy = start_group(plan);
        copy->count = group->count;
        copy->adds_to = group->word;
        copy->has_hardware = true;
        aim(codes, group->count, pmus[kind], &plan->codes[copy->first]);
        plan->code_count += copy->count;
    }
}

/* Scaling one kind's counts by time would invent the work done on the others. */
static void cover_every_core(struct plan *plan, unsigned codes_to_come)
{
    uint32_t pmus[MAX_CORE_KINDS];
    const unsigned originals = plan->group_count;
    const unsigned kinds = originals ? pmtap_cpu_find_core_kinds(pmus) : 0;
    plan->is_hybrid = kinds > 1;
    for (unsigned i = 0; plan->is_hybrid && i < originals; i++)
        if (plan->code_count + (kinds - 1) * plan->groups[i].count + codes_to_come <= MAX_EVENTS)
            copy_to_kinds(plan, &plan->groups[i], pmus, kinds);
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

/* The time for which a thread's group is enabled is the time that the thread runs, so task-clock
 * needs no counter, and a hardware group keeps its user-space reads. */
static void place_task_clock(struct plan *plan, struct source *source)
{
    plan->reads_cpu_time = plan->group_count == 0;
    source->word = plan->reads_cpu_time ? WORD_CPU_TIME : WORD_FIRST_GROUP + WORD_ENABLED;
}

static void place(struct plan *plan, struct event *event, struct source *source)
{
    if (is_software(&event->code, PERF_COUNT_SW_TASK_CLOCK)) {
        place_task_clock(plan, source);
    } else if (happens_in_kernel(&event->code) && !event->code.in_kernel) {
        set_absent(event, PMTAP_E_UNSUPPORTED, "this happens only in the kernel, which :u omits");
    } else if (!event->is_default || !take_from_usage(plan, event, source)) {
        /* Defaults avoid this where they can: a machine's first open waits some 15 ms for RCU. */
        int error = add_to_group(plan, &event->code, source);
        if (error && !take_from_usage(plan, event, source))
            explain(event, error);
    }
}

enum stage { HARDWARE_STAGE, SOFTWARE_STAGE, TASK_CLOCK_STAGE };

static enum stage stage_of(const struct event_code *code)
{
    if (is_software(code, PERF_COUNT_SW_TASK_CLOCK))
        return TASK_CLOCK_STAGE;
    return needs_pmu(code) ? HARDWARE_STAGE : SOFTWARE_STAGE;
}

static unsigned count_in_stage(const struct event_list *list, enum stage stage)
{
    unsigned count = 0;
    for (unsigned i = 0; i < list->count; i++)
        count += stage_of(&list->events[i].code) == stage;
    return count;
}

static void place_stage(struct event_list *list, struct plan *plan, enum stage stage)
{
    for (unsigned i = 0; i < list->count; i++)
        if (list->events[i].status == PMTAP_OK && stage_of(&list->events[i].code) == stage)
            place(plan, &list->events[i], &plan->sources[i]);
}

void pmtap_cpu_make_plan(struct event_list *list, struct plan *plan)
{
    place_stage(list, plan, HARDWARE_STAGE);
    cover_every_core(plan, count_in_stage(list, SOFTWARE_STAGE));
    /* The last default stands in for hardware events; beside them it would cost a system call. */
    const struct event *last = &list->events[list->count - 1];
    if (plan->group_count && last->is_default && stage_of(&last->code) == SOFTWARE_STAGE)
        list->count--;
    place_stage(list, plan, SOFTWARE_STAGE);
    place_stage(list, plan, TASK_CLOCK_STAGE);
}
