#include "device_tracing.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

bool tracing_is_wanted(const pmtap_host *host)
{
    return host->option_number(host, "activity") ||
           strcasecmp(host->option(host, "counters"), "off") != 0;
}

pmtap_id tracing_describe_bytes(const pmtap_host *host)
{
    return host->add_metric(host, &(pmtap_metric){.size = sizeof(pmtap_metric),
                                                  .kind = PMTAP_METRIC_DELTA,
                                                  .scope = PMTAP_OF_DEVICE,
                                                  .name = "bytes",
                                                  .unit = "B"});
}

static void emit_loss(const pmtap_host *host, uint64_t count)
{
    const pmtap_record loss = {.size = sizeof loss, .kind = PMTAP_RECORD_LOSS, .count = count};
    host->emit(host, &loss);
}

void tracing_lose(const pmtap_host *host, uint64_t count)
{
    if (count)
        emit_loss(host, count);
}

void tracing_lose_some(const pmtap_host *host)
{
    emit_loss(host, 0);
}

void tracing_tell_of_orphans(const pmtap_host *host, const char *backend, uint64_t count)
{
    char line[256];
    if (!count)
        return;
    snprintf(line, sizeof line,
             "%" PRIu64 " activities are listed outside regions, because their launch was not "
             "seen or was too long ago; raising %s.buffer_size may help",
             count, backend);
    host->log(host, PMTAP_OK, line);
}

static bool run_with_patience(const pmtap_host *host, void *(*errand)(void *))
{
    pthread_t thread;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread, NULL, errand, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return false;

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    uint64_t ns = (uint64_t)deadline.tv_nsec + host->patience_ns;
    deadline.tv_sec += (time_t)(ns / SECOND_NS);
    deadline.tv_nsec = (long)(ns % SECOND_NS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

bool tracing_end_at_exit(const pmtap_host *host, const char *library, void *(*end)(void *))
{
    char line[256];
    if (run_with_patience(host, end))
        return true;
    snprintf(line, sizeof line,
             "%s did not answer at exit within half of io_timeout, so the last kernels and "
             "counters may be missing",
             library);
    host->log(host, PMTAP_E_BUSY, line);
    return false;
}
