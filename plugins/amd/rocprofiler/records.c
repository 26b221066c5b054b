#include "records.h"

#include "agents.h"
#include "device_clock.h"
#include "device_tracing.h"
#include "kernels.h"
#include "library.h"
#include "origins.h"
#include "streams.h"

#include <pthread.h>
#include <string.h>

enum { BUFFER_BYTES = 2 << 20, CLOCK_JITTER_NS = 10000 };

static struct {
    const pmtap_host *host;
    pthread_mutex_t reading;
    uint64_t buffer, opened_ns;
    pmtap_id bytes, copy_tracks[AGENT_LIMIT];
    atomic_bool is_shown;
    _Atomic uint64_t launched, recorded, dropped, kernels;
    uint64_t lead_ns; /* of the SDK's clock over the host's */
    struct window window;
} records = {.reading = PTHREAD_MUTEX_INITIALIZER};

void records_open(const pmtap_host *host)
{
    records.host = host;
    records.opened_ns = host->now_ns();
    records.bytes = tracing_describe_bytes(host);
}

void records_show(bool is_shown)
{
    records.is_shown = is_shown;
}

void records_forked(void)
{
    records.is_shown = false;
    records.launched = 0;
}

/* The SDK keeps this id with the work, so no table of launches is needed. */
static int on_launch(uint64_t thread, uint64_t context, uint32_t kind, int32_t operation,
                     uint64_t internal_id, uint64_t *external_id, void *unused)
{
    (void)context, (void)kind, (void)operation, (void)internal_id, (void)unused;
    *external_id = ORIGIN_HIDDEN;
    if (records.is_shown) {
        *external_id = records.host->token(records.host, (uint32_t)thread);
        records.launched++;
    }
    return 0;
}

/* The SDK's clock is CLOCK_BOOTTIME, which gains on ours only while the machine sleeps. The lead is
 * kept as long as it fits, so that neighbours in two buffers do not overlap. */
static void follow_clock(void)
{
    const pmtap_host *host = records.host;
    for (int tries = 0; tries < 10; tries++) {
        uint64_t theirs = 0, before = host->now_ns();
        sdk.get_timestamp(&theirs);
        uint64_t width = host->now_ns() - before;
        if (theirs - records.lead_ns - before + CLOCK_JITTER_NS <=
            width + 2 * (uint64_t)CLOCK_JITTER_NS)
            break;
        records.lead_ns = theirs - before - width / 2;
        if (width < CLOCK_JITTER_NS)
            break;
    }
    records.window = clock_window(host, records.opened_ns);
}

static void emit(const struct sdk_work *work, pmtap_record *record)
{
    record->size = sizeof *record;
    record->kind = PMTAP_RECORD_ACTIVITY;
    record->token = work->external_id;
    if (work->begin_ns)
        clock_place(&records.window, work->begin_ns - records.lead_ns,
                    work->end_ns - records.lead_ns, record);
    records.host->emit(records.host, record);
    records.recorded++;
}

static void take_kernel(const struct sdk_kernel_record *kernel)
{
    const pmtap_host *host = records.host;
    struct agent *agent = agents_find(kernel->dispatch.agent);
    pmtap_id device = agent ? agent_device(agent, host) : 0;
    records.kernels++;
    emit(&kernel->work,
         &(pmtap_record){.category = PMTAP_WORK_KERNEL,
                         .name = kernels_name(kernel->dispatch.kernel, host),
                         .track = streams_track(host, device, "queue", kernel->dispatch.queue),
                         .correlation = kernel->dispatch.id});
}

static const char *copy_name(const struct sdk_copy_record *copy)
{
    switch (copy->work.operation) {
    case SDK_HOST_TO_HOST:
        return "copy within host";
    case SDK_HOST_TO_DEVICE:
        return "copy host to device";
    case SDK_DEVICE_TO_HOST:
        return "copy device to host";
    case SDK_DEVICE_TO_DEVICE:
        return copy->from_agent == copy->to_agent ? "copy within device" : "copy between devices";
    default:
        return "copy";
    }
}

/* A copy has no queue. One between devices is its source's. */
static pmtap_id copy_track(const struct sdk_copy_record *copy)
{
    const pmtap_host *host = records.host;
    struct agent *agent = agents_find(copy->from_agent);
    agent = agent ? agent : agents_find(copy->to_agent);
    if (!agent)
        return 0;
    pmtap_id device = agent_device(agent, host),
             *track = &records.copy_tracks[agent - agents.items];
    if (!*track)
        *track = host->define(host, "track", "copies", device, NULL);
    return *track ? *track : device;
}

static void take_copy(const struct sdk_copy_record *copy)
{
    const char *name = copy_name(copy);
    pmtap_value bytes = {records.bytes, PMTAP_OK, {.u = copy->bytes}};
    emit(&copy->work,
         &(pmtap_record){.category = PMTAP_WORK_COPY,
                         .name = records.host->intern(records.host, name, strlen(name)),
                         .track = copy_track(copy),
                         .values = &bytes,
                         .value_count = 1});
}

static void take(const struct sdk_header *header)
{
    const struct sdk_work *work = header->payload;
    if (header->category != SDK_CATEGORY_TRACING)
        return;
    if (header->kind == SDK_KERNEL_DISPATCH &&
        work->size >= offsetof(struct sdk_kernel_record, dispatch.unused) &&
        work->external_id != ORIGIN_HIDDEN)
        take_kernel(header->payload);
    if (header->kind == SDK_MEMORY_COPY && work->size >= sizeof(struct sdk_copy_record) &&
        work->external_id != ORIGIN_HIDDEN)
        take_copy(header->payload);
}

static void on_buffer(uint64_t context, uint64_t buffer, struct sdk_header **headers, size_t count,
                      void *unused, uint64_t dropped_so_far)
{
    (void)context, (void)buffer, (void)unused;
    if (!records.launched)
        return;
    pthread_mutex_lock(&records.reading);
    follow_clock();
    for (size_t i = 0; i < count; i++)
        take(headers[i]);
    if (dropped_so_far > records.dropped)
        tracing_lose(records.host,
                     dropped_so_far - atomic_exchange(&records.dropped, dropped_so_far));
    pthread_mutex_unlock(&records.reading);
}

/* With the other policy, records can vanish uncounted. */
bool records_configure(uint64_t context, struct problem *problem)
{
    static const uint32_t kinds[] = {SDK_KERNEL_DISPATCH, SDK_MEMORY_COPY};
    enum { KIND_COUNT = sizeof kinds / sizeof *kinds };
    bool works = SDK_CALL(problem, create_buffer, context, BUFFER_BYTES, BUFFER_BYTES / 2,
                          SDK_POLICY_LOSSLESS, on_buffer, NULL, &records.buffer);
    for (size_t i = 0; works && i < KIND_COUNT; i++)
        works = SDK_CALL(problem, configure_buffer_tracing_service, context, kinds[i], NULL, 0,
                         records.buffer);
    return works && SDK_CALL(problem, configure_external_correlation_id_request_service, context,
                             kinds, KIND_COUNT, on_launch, NULL);
}

/* It fails while the SDK is flushing by itself; the next one makes up for that. */
void records_flush(void)
{
    sdk.flush_buffer(records.buffer);
}

struct record_counts records_counts(void)
{
    return (struct record_counts){records.launched, records.recorded, records.dropped,
                                  records.kernels};
}
