/* The sample backend: call stacks of all threads, at a steady rate of their CPU time. */
#include "collector.h"
#include "module.h"
#include "unwinder.h"

enum { FREQUENCY_MAX = 10000, STACK_BYTES_MIN = 512 };

static const pmtap_option options[] = {
    {"frequency", PMTAP_OPTION_COUNT, "200", "samples in each second of a thread's CPU time"},
    {"stack_size", PMTAP_OPTION_BYTES, "16K",
     "how much of the stack a sample copies for unwinding"},
    {0}};

static bool read_settings(const pmtap_host *host, struct sampling *sampling)
{
    const uint64_t frequency = host->option_number(host, "frequency");
    const uint64_t stack_bytes = host->option_number(host, "stack_size");
    const bool has_frequency = frequency && frequency <= FREQUENCY_MAX;
    const bool has_stack = stack_bytes >= STACK_BYTES_MIN && stack_bytes <= STACK_BYTES_MAX;
    if (!has_frequency)
        host->reject(host, "frequency", "sample.frequency must be from 1 to 10000", NULL);
    if (!has_stack)
        host->reject(host, "stack_size", "sample.stack_size must be from 512 to 63K", NULL);
    if (has_frequency && has_stack)
        *sampling = (struct sampling){1000000000 / frequency, (uint32_t)stack_bytes / 8 * 8};
    return has_frequency && has_stack;
}

static bool try_ring(const struct sampling *sampling, struct problem *problem)
{
    struct ring ring = {0};
    const int error = ring_open(&ring, sampling, 0);
    ring_close(&ring);
    if (error)
        ring_explain(error, problem);
    return !error;
}

static int check(const pmtap_host *host)
{
    struct sampling sampling;
    return read_settings(host, &sampling) ? PMTAP_OK : PMTAP_E_CONFIG;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct problem problem;
    struct sampling sampling = {.period_ns = 5000000, .stack_bytes = 16 << 10};
    (void)host;
    if (try_ring(&sampling, &problem))
        tell(listener, "sampling", PMTAP_OK, "perf_event samples the task clock", NULL);
    else
        tell(listener, "sampling", problem.status, problem.cause, problem.cure);
    if (unwinder_load(&problem))
        tell(listener, "unwinding", PMTAP_OK, "libunwind is there", NULL);
    else
        tell(listener, "unwinding", problem.status, problem.cause, problem.cure);
}

static int open_backend(const pmtap_host *host, void **self)
{
    struct sampling sampling;
    struct problem problem = {0};
    *self = NULL;
    if (!read_settings(host, &sampling))
        return PMTAP_E_CONFIG;
    if (host->flags & PMTAP_HOST_NO_TIMELINE) {
        problem_set(&problem, PMTAP_E_ABSENT, "see timeline and timeline_ranks",
                    "stacks are kept on the timeline, and this process has none");
        host->log(host, PMTAP_OK, problem.cause);
    } else if (!try_ring(&sampling, &problem)) {
        problem_log(&problem, host, "no stacks are sampled");
    }
    collector_open(host, &sampling, &problem);
    if (problem.status)
        return PMTAP_OPEN_NO_THREAD;
    if (!unwinder_load(&problem))
        problem_log(&problem, host, "samples have no callers");
    return PMTAP_OK;
}

static void change_phase(void *self, const pmtap_phase *phase)
{
    (void)self;
    collector_set_active(phase->state == PMTAP_PHASE_ACTIVE);
}

static void start(void *self)
{
    (void)self;
    collector_start();
}

static uint64_t poll_rings(void *self, uint64_t now_ns)
{
    (void)self;
    return collector_poll(now_ns);
}

static void close_backend(void *self)
{
    (void)self;
    collector_close();
}

static uint64_t bytes_read(void *self)
{
    (void)self;
    return module_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend table = {.size = sizeof table,
                                        .abi_major = PMTAP_ABI_MAJOR,
                                        .flags = PMTAP_BACKEND_FORK_REOPEN |
                                                 PMTAP_BACKEND_OWN_DESCRIPTORS,
                                        .name = "sample",
                                        .version = PMTAP_VERSION,
                                        .options = options,
                                        .check = check,
                                        .diagnose = diagnose,
                                        .open = open_backend,
                                        .phase = change_phase,
                                        .start = start,
                                        .poll = poll_rings,
                                        .close = close_backend,
                                        .bytes_read = bytes_read};
    (void)host_abi_major;
    return &table;
}
