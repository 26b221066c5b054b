/* A backend made of telemetry alone. Through mock_command, tests/programs/script.c adopts devices
 * as tracing would, and steers the fake NVML. */
#include "device_telemetry.h"
#include "devices.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const pmtap_host *the_host;
static bool has_telemetry;
static atomic_int polls;

static int64_t ask_fake(const char *question)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "fake_nvml_%s", question);
    void *library = dlopen(NVML_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return -1;
    int64_t (*answer)(void);
    *(void **)&answer = dlsym(library, symbol);
    return answer();
}

/* The high byte fills the UUID and the low byte ends it. A kernel makes the device show. */
static pmtap_id adopt(uint64_t bytes)
{
    unsigned char uuid[DEVICE_UUID_BYTES];
    memset(uuid, (int)(bytes >> 8), sizeof uuid);
    uuid[DEVICE_UUID_BYTES - 1] = (unsigned char)bytes;
    const pmtap_record kernel = {.size = sizeof kernel,
                                 .kind = PMTAP_RECORD_ACTIVITY,
                                 .category = PMTAP_WORK_KERNEL,
                                 .track = devices_adopt(the_host, uuid, "as CUDA calls it", 7),
                                 .name = the_host->intern(the_host, "k", 1),
                                 .begin_ns = the_host->now_ns(),
                                 .end_ns = the_host->now_ns() + 1000};
    the_host->emit(the_host, &kernel);
    return kernel.track;
}

__attribute__((visibility("default"))) int64_t mock_command(const char *command, uint64_t value)
{
    if (strcmp(command, "adopt") == 0)
        return adopt(value);
    if (strcmp(command, "polls") == 0)
        return polls;
    if (strcmp(command, "await_hang") != 0)
        return ask_fake(command);
    while (ask_fake("hanging") < 1)
        usleep(100);
    return 0;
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
    uint64_t late_device = the_host->option_number(the_host, "late_device");
    if (late_device)
        adopt(late_device);
    uint64_t deadline_ns = has_telemetry ? telemetry_poll() : 0;
    polls++;
    return deadline_ns;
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
        {"telemetry", PMTAP_OPTION_SWITCH, "on", "as in nvidia"},
        {"interval", PMTAP_OPTION_DURATION, "10ms", "as in nvidia"},
        {"gpm", PMTAP_OPTION_SWITCH, "on", "as in nvidia"},
        {"late_device", PMTAP_OPTION_COUNT, "0", "a device to adopt after start"},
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
