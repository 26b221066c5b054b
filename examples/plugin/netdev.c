/* A template for backends: samples a network interface, as another would sample an accelerator.
 * docs/plugins.md walks through it.
 *
 *     cc -shared -fPIC -Iinclude netdev.c -o netdev.so */
#include <errno.h>
#include <fcntl.h>
#include <pmtap_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIGURES = 3 };

static const struct figure {
    const char *name, *unit, *file;
    uint32_t kind;
} figures[FIGURES] = {{"received", "B", "statistics/rx_bytes", PMTAP_METRIC_CUMULATIVE},
                      {"sent", "B", "statistics/tx_bytes", PMTAP_METRIC_CUMULATIVE},
                      {"link-speed", "Mbit/s", "speed", PMTAP_METRIC_GAUGE}};

struct netdev {
    const pmtap_host *host;
    pmtap_id device, metrics[FIGURES];
};

/* Stands for the vendor's library. poll calls it, so it takes no heap, as fopen would. */
static int read_figure(const pmtap_host *host, const char *file, uint64_t *value)
{
    char path[128], text[32] = "";
    snprintf(path, sizeof path, "/sys/class/net/%.32s/%s", host->option(host, "interface"), file);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? PMTAP_E_DENIED : PMTAP_E_ABSENT;
    ssize_t length = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    *value = strtoull(text, NULL, 10);
    return length > 0 && text[0] != '-' ? PMTAP_OK : PMTAP_E_UNSUPPORTED;
}

static int check(const pmtap_host *host)
{
    uint64_t bytes;
    if (host->option_number(host, "interval") < 1000000) {
        host->reject(host, "interval", "netdev.interval must be at least 1ms", NULL);
        return PMTAP_E_CONFIG;
    }
    int status = read_figure(host, figures[0].file, &bytes);
    if (status < 0)
        host->log(host, status, "cannot read that interface; see /sys/class/net");
    return status;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    uint64_t bytes;
    int status = read_figure(host, figures[0].file, &bytes);
    tell(listener, "traffic", status, status < 0 ? "cannot read the interface" : "from sysfs",
         status < 0 ? "set netdev.interface to one in /sys/class/net" : NULL);
}

static int open_netdev(const pmtap_host *host, void **self)
{
    int status = check(host);
    if (status < 0)
        return status;
    struct netdev *netdev = *self = host->reserve(host, sizeof *netdev);
    if (!netdev) {
        host->log(host, PMTAP_E_FULL, "no memory");
        return PMTAP_E_FULL;
    }
    const char *name = host->option(host, "interface");
    const pmtap_attribute attributes[] = {{"uuid", name}, {"model", "network interface"}, {0}};
    netdev->host = host;
    netdev->device = host->define(host, "device", name, 0, attributes);
    for (int i = 0; i < FIGURES; i++) {
        uint64_t value;
        pmtap_metric metric = {.size = sizeof metric, .type = PMTAP_U64, .scope = PMTAP_OF_DEVICE};
        metric.name = figures[i].name;
        metric.unit = figures[i].unit;
        metric.kind = figures[i].kind;
        metric.status = read_figure(host, figures[i].file, &value);
        metric.reason = metric.status < 0 ? "this interface does not report it" : NULL;
        pmtap_id id = host->add_metric(host, &metric);
        netdev->metrics[i] = metric.status < 0 ? 0 : id;
    }
    return PMTAP_OK;
}

static uint64_t poll_netdev(void *self, uint64_t now_ns)
{
    const struct netdev *netdev = self;
    const pmtap_host *host = netdev->host;
    pmtap_value values[FIGURES] = {{0}};
    pmtap_record sample = {.size = sizeof sample, .kind = PMTAP_RECORD_SAMPLE, .values = values};
    sample.track = netdev->device;
    sample.end_ns = now_ns;
    for (int i = 0; i < FIGURES; i++) {
        if (!netdev->metrics[i])
            continue;
        pmtap_value *value = &values[sample.value_count++];
        value->metric = netdev->metrics[i];
        value->status = read_figure(host, figures[i].file, &value->word.u);
    }
    host->emit(host, &sample); /* if it has no room, the host counts the loss */
    return now_ns + host->option_number(host, "interval");
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"interface", PMTAP_OPTION_TEXT, "lo", "the network interface to sample"},
        {"interval", PMTAP_OPTION_DURATION, "100ms", "time between samples"},
        {0}};
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .flags = PMTAP_BACKEND_OWN_DESCRIPTORS,
                                          .name = "netdev",
                                          .version = "1.0",
                                          .options = options,
                                          .check = check,
                                          .diagnose = diagnose,
                                          .open = open_netdev,
                                          .poll = poll_netdev};
    (void)host_abi_major; /* a host of another version refuses the table, and names both */
    return &backend;
}
