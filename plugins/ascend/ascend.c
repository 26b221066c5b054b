/* The ascend backend: its table, which joins telemetry and a mode of profiling. Either works
 * without the other. */
#include "aclprof.h"
#include "devices.h"
#include "preload.h"
#include "quantity.h"
#include "session.h"
#include "telemetry.h"
#include "whereabouts.h"

#include <string.h>
#include <strings.h>

static const pmtap_option options[] = {
    {"telemetry", PMTAP_OPTION_SWITCH, "on",
     "sample power, load, memory, clocks, temperature and links"},
    {"interval", PMTAP_OPTION_DURATION, "1s", "time between samples of telemetry"},
    {"dev", PMTAP_OPTION_TEXT, "/dev", "where auto looks for the driver's davinci_manager"},
    {"activity", PMTAP_OPTION_SWITCH, "off", "trace kernels, copies, memsets and collectives"},
    {"buffer_size", PMTAP_OPTION_BYTES, "16M", "the pool that msPTI writes activities into"},
    {"mspti", PMTAP_OPTION_TEXT, "", "path of libmspti.so; by default it is searched for"},
    {"counters", PMTAP_OPTION_TEXT, "off", "AI Core counters, for pmtap import: off or kernel"},
    {"groups", PMTAP_OPTION_TEXT, "PipeUtilization",
     "groups of counters, which take turns by window"},
    {"counter_dir", PMTAP_OPTION_TEXT, "", "where captures of counters go; by default the output"},
    {NULL, 0, NULL, NULL}};

static struct {
    bool has_telemetry;
    const struct mode *mode;
} ascend;

static bool is_counters(const pmtap_host *host, const char *word)
{
    return strcasecmp(host->option(host, "counters"), word) == 0;
}

static const struct mode *wanted_mode(const pmtap_host *host)
{
    return host->option_number(host, "activity") ? &tracing_mode
           : is_counters(host, "kernel")         ? &counting_mode
                                                 : NULL;
}

static bool check_mode(const pmtap_host *host)
{
    if (is_counters(host, "off"))
        return true;
    if (!is_counters(host, "kernel"))
        host->reject(host, "counters", "ascend.counters is off or kernel, not",
                     host->option(host, "counters"));
    else if (wanted_mode(host) != &counting_mode)
        host->reject(host, "counters",
                     "ascend.counters cannot run with ascend.activity, for aclprof and msPTI lose "
                     "each other's data; turn activity off, as the counters bring their kernels",
                     NULL);
    else
        return true;
    return false;
}

static int check(const pmtap_host *host)
{
    const struct mode *mode = wanted_mode(host);
    int profiling = !check_mode(host) ? PMTAP_E_CONFIG : mode ? mode->check(host) : PMTAP_OK;
    int telemetry = telemetry_check(host);
    return telemetry == PMTAP_E_CONFIG || profiling >= 0 ? telemetry : profiling;
}

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host;
    if (strcmp(key, "devices") == 0) {
        telemetry_list_devices(offer, listener);
    } else if (strcmp(key, "counters") == 0) {
        offer(listener, "off", NULL);
        offer(listener, "kernel", "a group of counters for each kernel");
    } else if (strcmp(key, "groups") == 0) {
        for (const struct counter_group *group = counter_groups; group->name; group++)
            offer(listener, group->name, group->help);
    }
    return PMTAP_OK;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    telemetry_diagnose(tell, listener);
    tracing_diagnose(host, tell, listener);
    counting_diagnose(tell, listener);
}

/* A preload costs every process of the job, so it needs a request or a driver. */
static void launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    const struct mode *mode = wanted_mode(host);
    if (mode ||
        (host->option_number(host, "telemetry") &&
         (!(host->flags & PMTAP_HOST_CHOSEN_BY_AUTO) || telemetry_load(host).status == PMTAP_OK)))
        preload_offer(host, mode == &tracing_mode, set, listener);
}

static bool is_tracing(void)
{
    return ascend.mode == &tracing_mode;
}

static int open_ascend(const pmtap_host *host, void **self)
{
    *self = NULL;
    check_mode(host);
    const struct mode *mode = wanted_mode(host);
    int telemetry = telemetry_open(host);
    if (telemetry < 0 && !mode)
        return telemetry;
    devices_open(host);
    int profiling = mode ? mode->open(host) : PMTAP_OK;
    if (telemetry < 0 && profiling < 0)
        return profiling;
    ascend.has_telemetry = telemetry >= 0;
    ascend.mode = profiling >= 0 ? mode : NULL;
    session_open(host, ascend.mode);
    return is_tracing() ? PMTAP_OK : PMTAP_OPEN_NO_EDGES;
}

static void phase(void *self, const pmtap_phase *now)
{
    (void)self;
    session_phase(now->state);
}

static void start(void *self)
{
    (void)self;
    if (ascend.has_telemetry)
        telemetry_start();
}

static uint64_t poll_ascend(void *self, uint64_t now_ns)
{
    (void)self;
    uint64_t tracing_ns = is_tracing() ? tracing_poll(now_ns) : 0;
    uint64_t telemetry_ns = ascend.has_telemetry ? telemetry_poll(now_ns) : 0;
    return earlier_deadline(tracing_ns, telemetry_ns);
}

static void flush(void *self)
{
    (void)self;
    if (is_tracing())
        tracing_flush();
    if (ascend.has_telemetry)
        telemetry_flush();
}

static void close_ascend(void *self)
{
    (void)self;
    session_close();
    if (ascend.has_telemetry)
        telemetry_close();
}

static void forked(void *self)
{
    (void)self;
    session_forked();
}

static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self;
    return is_tracing() ? whereabouts_thread_open(thread, tid) : PMTAP_E_ABSENT;
}

static void region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    (void)self, (void)name;
    whereabouts_region_edge(thread, is_begin, token);
}

static void thread_close(void *self, void *thread)
{
    (void)self;
    whereabouts_thread_close(thread);
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .flags = PMTAP_BACKEND_AUTO,
                                          .thread_bytes = WHEREABOUTS_THREAD_BYTES,
                                          .name = "ascend",
                                          .version = PMTAP_VERSION,
                                          .options = options,
                                          .check = check,
                                          .list = list,
                                          .diagnose = diagnose,
                                          .launch = launch,
                                          .open = open_ascend,
                                          .phase = phase,
                                          .start = start,
                                          .poll = poll_ascend,
                                          .flush = flush,
                                          .close = close_ascend,
                                          .forked = forked,
                                          .thread_open = thread_open,
                                          .region_edge = region_edge,
                                          .thread_close = thread_close};
    (void)host_abi_major;
    return &backend;
}
