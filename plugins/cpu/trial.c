#include "trial.h"

struct trial pmtap_cpu_try_group(const struct event_code *codes, unsigned count)
{
    struct counter *members[MAX_EVENTS];
    uint64_t words[WORD_FIRST_COUNT + 2 * MAX_EVENTS] = {0};
    struct trial trial = {.error = pmtap_cpu_open_group(codes, count, (struct target){0}, members)};
    if (!trial.error) {
        trial.ran = read_group(members[0], count, words) && words[WORD_RUNNING] > 0;
        pmtap_cpu_close_counters(members, count);
    }
    return trial;
}

struct trial pmtap_cpu_try_event(struct event *event)
{
    const struct trial trial = pmtap_cpu_try_group(&event->code, 1);
    if (trial.error != EINVAL || !event->takes_any_mode || event->code.type == PERF_TYPE_RAW)
        return trial;
    event->code.in_kernel = event->code.in_hypervisor = true;
    return pmtap_cpu_try_group(&event->code, 1);
}

enum heirs pmtap_cpu_try_heirs(void)
{
    const struct event_code faults = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, .in_user = true};
    struct counter *counter;
    const int error =
        pmtap_cpu_open_group(&faults, 1, (struct target){.heirs = NEW_THREADS}, &counter);
    if (!error)
        pmtap_cpu_close_counters(&counter, 1);
    return error == EINVAL ? NEW_THREADS_AND_PROCESSES : NEW_THREADS;
}

static bool has_pmu(void)
{
    const struct event_code cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .in_user = true};
    return !means_no_such_event(pmtap_cpu_try_group(&cycles, 1).error);
}

void pmtap_cpu_explain(struct event *event, int error)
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
