/* A backend made of AMD telemetry alone. Through mock_command, tests/programs/script.c adopts
 * nodes as tracing would. */
#include "device_telemetry.h"
#include "devices.h"

#include <string.h>

enum { KERNEL_NS = 1000 };

static const pmtap_host *the_host;
static bool has_telemetry;

/* A kernel makes the device show. */
static pmtap_id adopt(uint64_t node)
{
    const pmtap_id device = devices_adopt(the_host, (uint32_t)node, "as the agent has it");
    const uint64_t now_ns = the_host->now_ns();
    const pmtap_record kernel = {.size = sizeof kernel,
                                 .kind = PMTAP_RECORD_ACTIVITY,
                                 .category = PMTAP_WORK_KERNEL,
                                 .track = device,
                                 .name = the_host->intern(the_host, "k", 1),
                                 .begin_ns = now_ns - KERNEL_NS,
                                 .end_ns = now_ns};
    the_host->emit(the_host, &kernel);
    return device;
}

__attribute__((visibility("default"))) int64_t mock_command(const char *command, uint64_t value)
{
    return strcmp(command, "adopt") == 0 ? (int64_t)adopt(value) : -1;
}

static int open_adopter(const pmtap_host *host, void **self)
{
    (void)self;
    the_host = host;
    has_telemetry = telemetry_open(host) >= 0;
    return PMTAP_OK;
}

static void start(void *self)
{
    (void)self;
    if (has_telemetry)
        telemetry_start();
}

static uint64_t poll_adopter(void *self, uint64_t now_ns)
{
    (void)self, (void)now_ns;
    const uint64_t late_node = the_host->option_number(the_host, "late_node");
    if (late_node)
        adopt(late_node);
    return has_telemetry ? telemetry_poll() : 0;
}

static void close_adopter(void *self)
{
    (void)self;
    if (has_telemetry)
        telemetry_close();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"telemetry", PMTAP_OPTION_SWITCH, "on", "as in amd"},
        {"interval", PMTAP_OPTION_DURATION, "10ms", "as in amd"},
        {"sysfs", PMTAP_OPTION_TEXT, "/sys", "as in amd"},
        {"dev", PMTAP_OPTION_TEXT, "/dev", "as in amd"},
        {"late_node", PMTAP_OPTION_COUNT, "0", "a node to adopt after start"},
        {0}};
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .name = "adopter",
                                          .version = "1",
                                          .options = options,
                                          .open = open_adopter,
                                          .start = start,
                                          .poll = poll_adopter,
                                          .close = close_adopter};
    (void)host_abi_major;
    return &backend;
}
