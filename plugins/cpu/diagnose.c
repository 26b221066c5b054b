#include "diagnose.h"

#include "core_kinds.h"
#include "model.h"
#include "node.h"
#include "team.h"
#include "trial.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARANOID "kernel.perf_event_paranoid"

enum { LINE_SIZE = 256, DEFAULT_DESCRIPTORS = 2 /* instructions and cycles */ };

struct doctor {
    pmtap_verdict tell;
    void *listener;
};

static const struct event_code page_faults = {.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_PAGE_FAULTS,
                                              .in_user = true},
                               switches = {.type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                           .in_user = true,
                                           .in_kernel = true},
                               cycles = {.type = PERF_TYPE_HARDWARE,
                                         .config = PERF_COUNT_HW_CPU_CYCLES,
                                         .in_user = true};

static void say(const struct doctor *doctor, const char *feature, int status, const char *detail,
                const char *cure)
{
    doctor->tell(doctor->listener, feature, status, detail, cure);
}

/* The number on the first line that starts with `label`. */
static bool read_number(const char *path, const char *label, long *number)
{
    FILE *file = fopen(path, "re");
    char line[LINE_SIZE];
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof line, file))
        is_found = strncmp(line, label, strlen(label)) == 0;
    if (file)
        fclose(file);
    if (is_found)
        *number = strtol(line + strlen(label), NULL, 10);
    return is_found;
}

static void explain_refusal(const struct doctor *doctor, const char *feature, int error,
                            int highest_level)
{
    char detail[LINE_SIZE], cure[LINE_SIZE];
    long level = 0, seccomp = 0;
    bool has_level = read_number("/proc/sys/kernel/perf_event_paranoid", "", &level);
    read_number("/proc/self/status", "Seccomp:", &seccomp);
    if (error == EACCES && (!has_level || level > highest_level)) {
        if (has_level)
            snprintf(detail, sizeof detail, PARANOID " is %ld", level);
        snprintf(cure, sizeof cure, "sysctl " PARANOID "=%d, or give the program CAP_PERFMON",
                 highest_level);
        say(doctor, feature, PMTAP_E_DENIED, has_level ? detail : "the kernel refuses", cure);
    } else if (error == EACCES) {
        snprintf(detail, sizeof detail, "the kernel refuses, although " PARANOID " is %ld", level);
        say(doctor, feature, PMTAP_E_DENIED, detail,
            "allow perf_event in the policy of SELinux or the like, or lift the kernel's lockdown");
    } else if (error == EPERM || (error == ENOSYS && seccomp)) {
        say(doctor, feature, PMTAP_E_DENIED,
            seccomp ? "a seccomp filter, as containers have, forbids perf_event_open"
                    : "a container or sandbox forbids perf_event_open",
            "start the container with --cap-add PERFMON, or allow the call in its seccomp profile");
    } else if (error == ENOSYS) {
        say(doctor, feature, PMTAP_E_UNSUPPORTED, "this kernel or sandbox has no perf_event_open",
            "use a kernel with CONFIG_PERF_EVENTS, outside any sandbox such as gVisor");
    } else if (error == EMFILE || error == ENFILE) {
        say(doctor, feature, PMTAP_E_FULL, "too few file descriptors", "raise ulimit -n");
    } else if (error == EBUSY) {
        say(doctor, feature, PMTAP_E_BUSY, "another program holds the counters",
            "stop the other profiler");
    } else {
        snprintf(detail, sizeof detail, "perf_event_open failed: %s", strerror(error));
        say(doctor, feature, PMTAP_E_FAILED, detail, NULL);
    }
}

static bool try_feature(const struct doctor *doctor, const char *feature,
                        const struct event_code *code, const char *if_working)
{
    int error = pmtap_cpu_try_group(code, 1).error;
    if (error)
        explain_refusal(doctor, feature, error, code->in_kernel ? 1 : 2);
    else
        say(doctor, feature, PMTAP_OK, if_working, NULL);
    return !error;
}

/* With an event that no CPU has a fixed counter for. */
static unsigned count_counters(void)
{
    struct event_code codes[MAX_EVENTS];
    unsigned count = 0;
    for (; count < MAX_EVENTS; count++) {
        codes[count] = cycles;
        codes[count].config = PERF_COUNT_HW_BRANCH_MISSES;
        if (!pmtap_cpu_try_group(codes, count + 1).ran)
            break;
    }
    return count;
}

static bool try_hardware(const struct doctor *doctor, bool is_hybrid)
{
    static const char feature[] = "hardware counters";
    struct trial trial = pmtap_cpu_try_group(&cycles, 1);
    if (means_no_such_event(trial.error)) {
        say(doctor, feature, PMTAP_E_ABSENT, "this machine has no PMU; only software events count",
            "run on bare metal, or have the hypervisor pass the PMU on (QEMU: -cpu host)");
    } else if (trial.error) {
        explain_refusal(doctor, feature, trial.error, 2);
    } else if (!trial.ran && !is_hybrid) {
        say(doctor, feature, PMTAP_E_BUSY, "events open, but get no counter",
            "stop other profilers, and sysctl kernel.nmi_watchdog=0");
    } else {
        char detail[LINE_SIZE] = "cycles count";
        unsigned count = is_hybrid ? 0 : count_counters();
        if (count)
            snprintf(detail, sizeof detail, "%u of any kind at once; more take turns", count);
        say(doctor, feature, PMTAP_OK, detail, NULL);
    }
    return !trial.error;
}

static void try_user_reads(const struct doctor *doctor, bool is_hybrid)
{
    static const char feature[] = "user-space reads";
    struct counter *counter;
    bool is_mapped = false;
    if (!is_hybrid && pmtap_cpu_open_group(&cycles, 1, (struct target){0}, &counter) == 0) {
        pmtap_cpu_map_group(&counter, 1);
        is_mapped = counter->page;
        pmtap_cpu_close_counters(&counter, 1);
    }
    if (is_mapped)
        say(doctor, feature, PMTAP_OK, "a region edge takes no system call", NULL);
    else if (is_hybrid || !HAS_USER_READS)
        say(doctor, feature, PMTAP_ESTIMATED,
            "not on this kind of CPU, so each region edge takes a read()", NULL);
    else
        say(doctor, feature, PMTAP_ESTIMATED,
            "the kernel does not offer them, so each region edge takes a read()",
            USER_READ_CONFIG1 ? "sysctl kernel.perf_user_access=1"
                              : "write 1 to /sys/bus/event_source/devices/cpu/rdpmc; a virtual "
                                "machine also needs a stable TSC");
}

static void judge_descriptors(const struct doctor *doctor)
{
    char detail[LINE_SIZE];
    unsigned budget = pmtap_cpu_descriptor_budget();
    unsigned threads = budget ? (budget - 1) / DEFAULT_DESCRIPTORS : 0;
    bool is_short = (long)threads < sysconf(_SC_NPROCESSORS_ONLN);
    snprintf(detail, sizeof detail, "%u, enough for %d events on %u threads%s", budget,
             DEFAULT_DESCRIPTORS, threads, is_short ? ", which is less than one for each CPU" : "");
    say(doctor, "descriptors", is_short ? PMTAP_ESTIMATED : PMTAP_OK, detail,
        is_short ? "raise ulimit -n" : NULL);
}

static void try_process_scope(const struct doctor *doctor)
{
    static const char feature[] = "scope = process";
    if (access(TASK_DIRECTORY, R_OK) != 0)
        say(doctor, feature, PMTAP_E_ABSENT, "the threads cannot be listed", "mount /proc");
    else if (pmtap_cpu_try_heirs() == NEW_THREADS)
        say(doctor, feature, PMTAP_OK, "new threads count, and child processes do not", NULL);
    else
        say(doctor, feature, PMTAP_ESTIMATED, "child processes count too",
            "build and run pmtap on Linux 5.13 or later");
}

static void judge_model(const struct doctor *doctor, const pmtap_host *host)
{
    static const char feature[] = "groups";
    const struct model *model = pmtap_cpu_model(host);
    char detail[LINE_SIZE];
    if (!model) {
        say(doctor, feature, PMTAP_E_CONFIG, "cpu.model names no model",
            "take one from pmtap list model");
    } else if (!model->family) {
        say(doctor, feature, PMTAP_ESTIMATED, "only generic events for this CPU, so no flops",
            "if it has the events of a CPU in pmtap list model, set cpu.model");
    } else {
        snprintf(detail, sizeof detail, "those of %s", model->title);
        say(doctor, feature, PMTAP_OK, detail, NULL);
    }
}

void pmtap_cpu_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    const struct doctor doctor = {tell, listener};
    uint32_t kinds[MAX_CORE_KINDS];
    const bool is_hybrid = pmtap_cpu_find_core_kinds(host, kinds) > 1;
    if (try_feature(&doctor, "perf_event", &page_faults, "software events count")) {
        try_feature(&doctor, "kernel mode", &switches, "context switches and :k events count");
        if (try_hardware(&doctor, is_hybrid))
            try_user_reads(&doctor, is_hybrid);
        try_process_scope(&doctor);
    } else {
        say(&doctor, "without perf_event", PMTAP_ESTIMATED, "only task-clock and page faults count",
            NULL);
    }
    judge_descriptors(&doctor);
    judge_model(&doctor, host);
    pmtap_cpu_diagnose_libpfm(tell, listener);
    pmtap_cpu_diagnose_node(host, tell, listener);
}
