/* The amd backend: its options and its table. */
#include "device_backend.h"
#include "sysfs.h"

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

static uint64_t bytes_read(void *self)
{
    (void)self;
    return sysfs_bytes_read();
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {
        DEVICE_BACKEND_MEMBERS,  .flags = PMTAP_BACKEND_AUTO, .name = "amd",
        .options = options,      .open = device_backend_open, .close = device_backend_close,
        .bytes_read = bytes_read};
    (void)host_abi_major;
    return &backend;
}
