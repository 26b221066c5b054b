/* The amd backend: its table. */
#include "telemetry.h"

#include <string.h>

static const pmtap_option options[] = {
    {"telemetry", PMTAP_SWITCH, "on", "sample power, energy, load, memory, clocks and temperature"},
    {"interval", PMTAP_DURATION, "100ms", "time between samples of telemetry"},
    {"sysfs", PMTAP_TEXT, "/sys", "where sysfs is mounted"},
    {"dev", PMTAP_TEXT, "/dev", "where the device files are"},
    {NULL, 0, NULL, NULL}};

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "devices") == 0)
        telemetry_list_devices(host, offer, listener);
    return PMTAP_OK;
}

static int open_amd(const pmtap_host *host, void **self)
{
    *self = NULL;
    return telemetry_open(host);
}

static void start(void *self)
{
    (void)self;
    telemetry_start();
}

static uint64_t poll_amd(void *self, uint64_t now_ns)
{
    (void)self;
    return telemetry_poll(now_ns);
}

static void flush(void *self)
{
    (void)self;
    telemetry_flush();
}

static void close_amd(void *self)
{
    (void)self;
    telemetry_close();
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
                                          .flags = PMTAP_AUTO,
                                          .name = "amd",
                                          .version = PMTAP_VERSION,
                                          .options = options,
                                          .check = telemetry_check,
                                          .list = list,
                                          .diagnose = telemetry_diagnose,
                                          .open = open_amd,
                                          .start = start,
                                          .poll = poll_amd,
                                          .flush = flush,
                                          .close = close_amd,
                                          .bytes_read = bytes_read};
    (void)host_abi_major;
    return &backend;
}
