/* The nvidia backend: its options and its table. */
#include "device_backend.h"
#include "region_ends.h"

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

/* A thread that is declined keeps the core's fast path. */
static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self, (void)thread, (void)tid;
    return tracing_wants_region_ends() ? PMTAP_OK : PMTAP_E_ABSENT;
}

static void region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    (void)self, (void)thread, (void)name;
    if (!is_begin)
        tracing_region_end(token);
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {
        DEVICE_BACKEND_MEMBERS,     .flags = PMTAP_BACKEND_AUTO, .name = "nvidia",
        .options = options,         .open = device_backend_open, .close = device_backend_close,
        .thread_open = thread_open, .region_edge = region_edge};
    (void)host_abi_major;
    return &backend;
}
