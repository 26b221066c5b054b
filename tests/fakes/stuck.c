/* A backend that hangs in the callback that stuck.in names. Otherwise it samples the host's step,
 * and aborts unless start came once, first, and on the thread of poll, flush and close. */
#include <pmtap_plugin.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const pmtap_host *host;
static pmtap_id step;
static pthread_t opener, starter;
static int starts;

static int open_stuck(const pmtap_host *given, void **self)
{
    (void)self;
    const pmtap_metric metric = {.size = sizeof metric,
                                 .name = "step",
                                 .kind = PMTAP_METRIC_GAUGE,
                                 .scope = PMTAP_OF_PROCESS};
    host = given;
    opener = pthread_self();
    step = host->add_metric(host, &metric);
    return PMTAP_OK;
}

static void pass(const char *callback)
{
    if (starts != 1 || !pthread_equal(pthread_self(), starter) || pthread_equal(starter, opener))
        abort();
    while (strcmp(host->option(host, "in"), callback) == 0)
        pause();
}

static void start(void *self)
{
    (void)self;
    starts++;
    starter = pthread_self();
    pass("start");
}

static uint64_t poll_stuck(void *self, uint64_t now_ns)
{
    (void)self;
    pass("poll");
    const pmtap_value value = {step, PMTAP_OK, {.u = host->step(host)}};
    host->emit(host, &(pmtap_record){.size = sizeof(pmtap_record),
                                     .kind = PMTAP_RECORD_SAMPLE,
                                     .end_ns = now_ns,
                                     .values = &value,
                                     .value_count = 1});
    return UINT64_MAX - 1;
}

static void flush(void *self)
{
    (void)self;
    pass("flush");
}

static void close_stuck(void *self)
{
    (void)self;
    pass("close");
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {{"in", PMTAP_OPTION_TEXT, "", "where to hang"}, {0}};
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .name = "stuck",
                                          .options = options,
                                          .open = open_stuck,
                                          .start = start,
                                          .poll = poll_stuck,
                                          .flush = flush,
                                          .close = close_stuck};
    (void)host_abi_major;
    return &backend;
}
