/* The nvidia backend: its table, which joins telemetry and tracing. Either works without the
 * other. */
#include "group.h"
#include "quantity.h"
#include "telemetry.h"
#include "tracing.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

static const pmtap_option options[] = {
    {"telemetry", PMTAP_OPTION_SWITCH, "on",
     "sample power, energy, load, memory, clocks and temperature"},
    {"interval", PMTAP_OPTION_DURATION, "100ms", "time between samples of telemetry"},
    {"gpm", PMTAP_OPTION_SWITCH, "on", "also sample the load of each unit, on Hopper and later"},
    {"activity", PMTAP_OPTION_SWITCH, "off", "trace kernels, copies and memsets"},
    {"buffer_size", PMTAP_OPTION_BYTES, "16M", "the pool that CUPTI writes activities into"},
    {"counters", PMTAP_OPTION_TEXT, "off", "hardware counters: off, sampling, kernel or region"},
    {"groups", PMTAP_OPTION_TEXT, "", "groups of counters; speed-of-light if there are no metrics"},
    {"metrics", PMTAP_OPTION_TEXT, "", "further counters, by NVIDIA's names"},
    {"rotate", PMTAP_OPTION_SWITCH, "on", "let counters that do not fit one pass take turns"},
    {"counter_interval", PMTAP_OPTION_DURATION, "10ms", "time between samples of counters"},
    {"cupti", PMTAP_OPTION_TEXT, "", "path of libcupti; by default it is searched for"},
    {NULL, 0, NULL, NULL}};

static struct {
    bool has_telemetry, has_tracing;
    uint64_t telemetry_due_ns; /* 0: never again */
} nvidia;

bool tracing_is_wanted(const pmtap_host *host)
{
    return host->option_number(host, "activity") ||
           strcasecmp(host->option(host, "counters"), "off") != 0;
}

static int check(const pmtap_host *host)
{
    int tracing = tracing_check(host), telemetry = telemetry_check(host);
    return telemetry == PMTAP_E_CONFIG || tracing >= 0 ? telemetry : tracing;
}

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "devices") == 0)
        telemetry_list_devices(host, offer, listener);
    else
        tracing_list(host, key, offer, listener);
    return PMTAP_OK;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    telemetry_diagnose(host, tell, listener);
    tracing_diagnose(host, tell, listener);
}

/* Whether or not there is a driver: the program may be a launcher, bound for other nodes. */
static void launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    group_anchor_paths(host, "nvidia", "groups", set, listener);
    char plugin[PATH_MAX], hook[PATH_MAX + 32], resolved[PATH_MAX];
    const char *other = getenv(INJECTION_VARIABLE);
    Dl_info self;
    if (!dladdr(options, &self) || !realpath(self.dli_fname, plugin))
        return;
    *strrchr(plugin, '/') = '\0';
    snprintf(hook, sizeof hook, "%s/hooks/cuda.so", plugin);
    const char *problem = NULL;
    if (!realpath(hook, resolved))
        problem = "a program that does not link pmtap is not traced: hooks/cuda.so is missing";
    else if (other && *other && strcmp(other, resolved) != 0)
        problem = "a program that does not link pmtap is not traced: another tool has "
                  "set " INJECTION_VARIABLE;
    else
        set(listener, INJECTION_VARIABLE, resolved);
    if (problem && tracing_is_wanted(host))
        host->log(host, PMTAP_E_BUSY, problem);
}

static int open_nvidia(const pmtap_host *host, void **self)
{
    *self = NULL;
    int telemetry = telemetry_open(host);
    int tracing = tracing_is_wanted(host) ? tracing_open(host) : telemetry;
    nvidia.has_telemetry = telemetry >= 0;
    nvidia.has_tracing = tracing_is_wanted(host) && tracing >= 0;
    nvidia.telemetry_due_ns = nvidia.has_telemetry;
    return nvidia.has_telemetry ? PMTAP_OK : tracing;
}

static void phase(void *self, const pmtap_phase *now)
{
    (void)self;
    if (nvidia.has_tracing)
        tracing_phase(now->state);
}

static void start(void *self)
{
    (void)self;
    if (nvidia.has_telemetry)
        telemetry_start();
}

static uint64_t poll_nvidia(void *self, uint64_t now_ns)
{
    (void)self;
    if (nvidia.telemetry_due_ns && now_ns >= nvidia.telemetry_due_ns)
        nvidia.telemetry_due_ns = telemetry_poll(now_ns);
    uint64_t due_ns = nvidia.has_tracing ? tracing_poll(now_ns) : 0;
    return earlier_deadline(due_ns, nvidia.telemetry_due_ns);
}

static void flush(void *self)
{
    (void)self;
    if (nvidia.has_tracing)
        tracing_flush();
    if (nvidia.has_telemetry)
        telemetry_flush();
}

static void close_nvidia(void *self)
{
    (void)self;
    if (nvidia.has_tracing)
        tracing_close();
    if (nvidia.has_telemetry)
        telemetry_close();
}

static void forked(void *self)
{
    (void)self;
    if (nvidia.has_tracing)
        tracing_forked();
}

/* A thread that is declined keeps the core's fast path. */
static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self, (void)thread, (void)tid;
    return nvidia.has_tracing && tracing_wants_region_ends() ? PMTAP_OK : PMTAP_E_ABSENT;
}

static void region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    (void)self, (void)thread, (void)name;
    if (!is_begin)
        tracing_region_end(token);
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .flags = PMTAP_BACKEND_AUTO,
                                          .name = "nvidia",
                                          .version = PMTAP_VERSION,
                                          .options = options,
                                          .check = check,
                                          .list = list,
                                          .diagnose = diagnose,
                                          .launch = launch,
                                          .open = open_nvidia,
                                          .phase = phase,
                                          .start = start,
                                          .poll = poll_nvidia,
                                          .flush = flush,
                                          .close = close_nvidia,
                                          .forked = forked,
                                          .thread_open = thread_open,
                                          .region_edge = region_edge};
    (void)host_abi_major;
    return &backend;
}
