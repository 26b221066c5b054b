/* The ascend backend: its options and its table. */
#include "device_backend.h"
#include "devices.h"
#include "session.h"
#include "whereabouts.h"

static const pmtap_option options[] = {
    {"telemetry", PMTAP_OPTION_SWITCH, "on",
     "sample power, load, memory, clocks, temperature and links"},
    {"interval", PMTAP_OPTION_DURATION, "1s", "time between samples of telemetry"},
    {"dev", PMTAP_OPTION_TEXT, "/dev", "where auto looks for the driver's davinci_manager"},
    {"activity", PMTAP_OPTION_SWITCH, "off", "trace kernels, copies, memsets and collectives"},
    {"buffer_size", PMTAP_OPTION_BYTES, "16M", "the pool that msPTI writes activities into"},
    {"mspti", PMTAP_OPTION_TEXT, "", "path of libmspti.so; by default it is searched for"},
    {"counters", PMTAP_OPTION_TEXT, "off", "AI Core counters, for pmtap import: off or kernel"},
    {"groups", PMTAP_OPTION_TEXT, "",
     "groups of counters, which take turns by window; by default PipeUtilization"},
    {"counter_dir", PMTAP_OPTION_TEXT, "", "where captures of counters go; by default the output"},
    {NULL, 0, NULL, NULL}};

static bool has_activity(void)
{
    return tracing_mode() == &activity_mode;
}

/* Telemetry alone needs the session too, to hear of the devices that the program takes. */
static int open_ascend(const pmtap_host *host, void **self)
{
    const int status = device_backend_open(host, self);
    if (status < 0)
        return status;
    devices_open(host);
    session_open(host, tracing_mode());
    return has_activity() ? PMTAP_OK : PMTAP_OPEN_NO_EDGES;
}

static void close_ascend(void *self)
{
    session_close();
    device_backend_close(self);
}

static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self;
    return has_activity() ? whereabouts_thread_open(thread, tid) : PMTAP_E_ABSENT;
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
    static const pmtap_backend backend = {DEVICE_BACKEND_MEMBERS,
                                          .flags = PMTAP_BACKEND_AUTO,
                                          .thread_bytes = WHEREABOUTS_THREAD_BYTES,
                                          .name = "ascend",
                                          .options = options,
                                          .open = open_ascend,
                                          .close = close_ascend,
                                          .thread_open = thread_open,
                                          .region_edge = region_edge,
                                          .thread_close = thread_close};
    (void)host_abi_major;
    return &backend;
}
