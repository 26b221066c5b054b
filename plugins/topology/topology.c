/* The topology backend: the machine, where its accelerators are, and where each thread may run. */
#include "interval.h"
#include "machine.h"
#include "proc.h"
#include "tasks.h"
#include "watch.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NO_BINDINGS "the kernel gives no binding that fits 2048 CPUs"
#define NO_LOADS "no " TASKS_PATH "/*/schedstat, so threads that share a core go unnoticed"

enum { SHORTEST_INTERVAL_NS = 10000000, LOOKS_PER_AGE = 4 };
enum { UNSOUGHT, SEEKING, FOUND };

static struct {
    const pmtap_host *host;
    uint64_t begin_ns, interval_ns;
    _Atomic int progress; /* a forked child inherits this, with the machine */
    struct machine machine;
} topology;

static bool find_machine(const pmtap_host *host, struct machine *machine, struct problem *problem)
{
    return machine_find(machine, host->option_number(host, "accelerators"), problem);
}

static void log_problem(const pmtap_host *host, const struct problem *problem)
{
    char line[sizeof problem->cause + 128];
    snprintf(line, sizeof line, "%s, so the machine is not recorded%s%s", problem->cause,
             problem->cure ? "; " : "", problem->cure ? problem->cure : "");
    host->log(host, problem->status, line);
}

static bool has_loads(void)
{
    return task_usage((uint32_t)getpid(), &(struct usage){0});
}

/* The command's callbacks ------------------------------------------------------------------ */

static int topology_check(const pmtap_host *host)
{
    struct machine machine;
    struct problem problem;
    if (interval_check(host, "topology", SHORTEST_INTERVAL_NS) != PMTAP_OK)
        return PMTAP_E_CONFIG;
    if (machine_find(&machine, false, &problem))
        return PMTAP_OK;
    log_problem(host, &problem);
    return problem.status;
}

static int topology_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    struct machine machine;
    struct problem problem;
    if (strcmp(key, "devices") != 0 || !find_machine(host, &machine, &problem))
        return PMTAP_OK;
    for (unsigned i = 0; i < machine.accelerator_count; i++) {
        const struct accelerator *each = &machine.accelerators[i];
        char help[160];
        snprintf(help, sizeof help, "accelerator %s, near NUMA %s%s%s", each->id, each->numa,
                 each->package[0] ? " of package " : "", each->package);
        offer(listener, each->pci, help);
    }
    return PMTAP_OK;
}

static void diagnose_machine(const struct machine *machine, pmtap_verdict tell, void *listener)
{
    char detail[256];
    snprintf(detail, sizeof detail, "%s%s%s", machine->summary, machine->source ? ", from " : "",
             machine->source ? machine->source : "");
    tell(listener, "machine", PMTAP_OK, detail, NULL);

    unsigned placed = 0;
    for (unsigned i = 0; i < machine->accelerator_count; i++)
        placed += machine->accelerators[i].package[0] != '\0';
    snprintf(detail, sizeof detail, "%u on the PCI bus, %u with a nearest package",
             machine->accelerator_count, placed);
    if (!machine->accelerator_count)
        tell(listener, "accelerators", PMTAP_E_ABSENT, "none on the PCI bus", NULL);
    else if (placed < machine->accelerator_count)
        tell(listener, "accelerators", PMTAP_ESTIMATED, detail,
             "have the firmware or hypervisor give each its NUMA node, or set HWLOC_PCI_LOCALITY");
    else
        tell(listener, "accelerators", PMTAP_OK, detail, NULL);
}

static void topology_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    struct machine machine;
    struct problem problem;
    if (machine_find(&machine, true, &problem))
        diagnose_machine(&machine, tell, listener);
    else
        tell(listener, "machine", problem.status, problem.cause, problem.cure);

    struct cpu_mask cpus;
    char detail[256];
    if (task_binding(0, &cpus)) {
        snprintf(detail, sizeof detail, "this process may use CPUs %.200s",
                 cpu_mask_text(&cpus).text);
        tell(listener, "binding", PMTAP_OK, detail, NULL);
    } else {
        tell(listener, "binding", PMTAP_E_UNSUPPORTED, NO_BINDINGS, NULL);
    }
    if (has_loads())
        tell(listener, "thread loads", PMTAP_OK, NULL, NULL);
    else
        tell(listener, "thread loads", PMTAP_E_ABSENT, NO_LOADS,
             "mount /proc, on a kernel with CONFIG_SCHED_INFO");
}

/* Recording -------------------------------------------------------------------------------- */

static int topology_open(const pmtap_host *host, void **self)
{
    (void)self;
    topology.host = host;
    topology.begin_ns = host->now_ns();
    topology.interval_ns = interval_take(host, "topology", SHORTEST_INTERVAL_NS);
    if (!watch_begin(host)) {
        host->log(host, PMTAP_E_UNSUPPORTED, NO_BINDINGS);
        return PMTAP_E_UNSUPPORTED;
    }
    if (!has_loads())
        host->log(host, PMTAP_E_ABSENT, NO_LOADS);
    return PMTAP_OK;
}

/* hwloc calls getenv and dlopen, which is safe only here, while the application waits.
 * A child that was forked during the search may hold hwloc's lock, and does without. The report
 * takes the machine from any process of the host. */
static void topology_start(void *self)
{
    (void)self;
    const pmtap_host *host = topology.host;
    if (atomic_compare_exchange_strong(&topology.progress, &(int){UNSOUGHT}, SEEKING)) {
        struct problem problem;
        proc_begin_counting_thread();
        topology.progress = find_machine(host, &topology.machine, &problem) ? FOUND : UNSOUGHT;
        proc_end_counting_thread();
        if (topology.progress != FOUND)
            log_problem(host, &problem);
    }
    if (topology.progress == FOUND && !machine_define(&topology.machine, host))
        host->log(host, PMTAP_E_FULL, "no room to record the machine; raise max_names");
}

/* Runtimes pin their threads early, and a short run must be seen too. */
static uint64_t topology_poll(void *self, uint64_t now_ns)
{
    (void)self;
    watch_look(now_ns);
    uint64_t pause_ns = (now_ns - topology.begin_ns) / LOOKS_PER_AGE;
    pause_ns = pause_ns < SHORTEST_INTERVAL_NS ? SHORTEST_INTERVAL_NS : pause_ns;
    return topology.host->now_ns() +
           (pause_ns < topology.interval_ns ? pause_ns : topology.interval_ns);
}

static void topology_close(void *self)
{
    (void)self;
    watch_settle();
}

static void topology_forked(void *self)
{
    (void)self;
    proc_forked();
}

/* Declining the thread keeps it on the fast path. */
static int topology_thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self, (void)thread;
    watch_greet(tid);
    return PMTAP_E_ABSENT;
}

static uint64_t topology_bytes_read(void *self)
{
    (void)self;
    return proc_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"interval", PMTAP_OPTION_DURATION, "1s",
         "Longest time between looks at the threads' bindings"},
        {"accelerators", PMTAP_OPTION_SWITCH, "on",
         "Find the nearest NUMA nodes of PCI accelerators"},
        {0},
    };
    static const pmtap_backend backend = {
        .size = sizeof backend,
        .abi_major = PMTAP_ABI_MAJOR,
        .flags = PMTAP_BACKEND_FORK_REOPEN | PMTAP_BACKEND_OWN_DESCRIPTORS,
        .name = "topology",
        .version = PMTAP_VERSION,
        .options = options,
        .check = topology_check,
        .list = topology_list,
        .diagnose = topology_diagnose,
        .open = topology_open,
        .start = topology_start,
        .poll = topology_poll,
        .close = topology_close,
        .forked = topology_forked,
        .thread_open = topology_thread_open,
        .bytes_read = topology_bytes_read,
    };
    (void)host_abi_major;
    return &backend;
}
