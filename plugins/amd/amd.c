/* The amd backend: its table, which joins telemetry and tracing. Either works without the other. */
#include "quantity.h"
#include "telemetry.h"
#include "tracing.h"

#include <string.h>

static const pmtap_option options[] = {
    {"telemetry", PMTAP_OPTION_SWITCH, "on",
     "sample power, energy, load, memory, clocks and temperature"},
    {"interval", PMTAP_OPTION_DURATION, "100ms", "time between samples of telemetry"},
    {"sysfs", PMTAP_OPTION_TEXT, "/sys", "where sysfs is mounted"},
    {"dev", PMTAP_OPTION_TEXT, "/dev", "where the device files are"},
    {"activity", PMTAP_OPTION_SWITCH, "off", "trace kernels and copies"},
    {"counters", PMTAP_OPTION_TEXT, "off", "hardware counters: off, sampling or kernel"},
    {"groups", PMTAP_OPTION_TEXT, "", "groups of counters; speed-of-light if there are no metrics"},
    {"metrics", PMTAP_OPTION_TEXT, "", "further counters, by AMD's names"},
    {"rotate", PMTAP_OPTION_SWITCH, "on", "let counters that do not fit one pass take turns"},
    {"counter_interval", PMTAP_OPTION_DURATION, "10ms", "time for which sampling counts each pass"},
    {"rocprofiler", PMTAP_OPTION_TEXT, "",
     "path of librocprofiler-sdk; by default it is searched for"},
    {NULL, 0, NULL, NULL}};

static struct {
    bool has_telemetry, has_tracing;
    uint64_t telemetry_due_ns; /* 0: never again */
} amd;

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

static int open_amd(const pmtap_host *host, void **self)
{
    *self = NULL;
    int telemetry = telemetry_open(host), tracing = tracing_open(host);
    amd.has_telemetry = telemetry >= 0;
    amd.has_tracing = tracing_is_wanted(host) && tracing >= 0;
    amd.telemetry_due_ns = amd.has_telemetry;
    return amd.has_telemetry || !tracing_is_wanted(host) ? telemetry : tracing;
}

static void phase(void *self, const pmtap_phase *now)
{
    (void)self;
    if (amd.has_tracing)
        tracing_phase(now->state);
}

static void start(void *self)
{
    (void)self;
    if (amd.has_telemetry)
        telemetry_start();
}

static uint64_t poll_amd(void *self, uint64_t now_ns)
{
    (void)self;
    if (amd.telemetry_due_ns && now_ns >= amd.telemetry_due_ns)
        amd.telemetry_due_ns = telemetry_poll(now_ns);
    uint64_t due_ns = amd.has_tracing ? tracing_poll(now_ns) : 0;
    return earlier_deadline(due_ns, amd.telemetry_due_ns);
}

static void flush(void *self)
{
    (void)self;
    if (amd.has_tracing)
        tracing_flush();
    if (amd.has_telemetry)
        telemetry_flush();
}

static void close_amd(void *self)
{
    (void)self;
    if (amd.has_tracing)
        tracing_close();
    if (amd.has_telemetry)
        telemetry_close();
}

static void forked(void *self)
{
    (void)self;
    tracing_forked();
}

static uint64_t bytes_read(void *self)
{
    (void)self;
    return telemetry_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .flags = PMTAP_BACKEND_AUTO,
                                          .name = "amd",
                                          .version = PMTAP_VERSION,
                                          .options = options,
                                          .check = check,
                                          .list = list,
                                          .diagnose = diagnose,
                                          .launch = tracing_launch,
                                          .open = open_amd,
                                          .phase = phase,
                                          .start = start,
                                          .poll = poll_amd,
                                          .flush = flush,
                                          .close = close_amd,
                                          .forked = forked,
                                          .bytes_read = bytes_read};
    (void)host_abi_major;
    return &backend;
}
