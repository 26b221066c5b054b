/* The loaded library decides a record's version and size. We read each through its oldest struct,
 * whose fields have kept their places from CUDA 11 to 13. */
#include "records.h"

#include "device_clock.h"
#include "device_tracing.h"
#include "library.h"
#include "origins.h"
#include "tracks.h"

#include <stdatomic.h>
#include <string.h>

#define KEEPS_PLACE(field, old, new)                                                             \
    _Static_assert(offsetof(CUpti_Activity##old, field) == offsetof(CUpti_Activity##new, field), \
                   #field)
KEEPS_PLACE(correlationId, Kernel5, Kernel9);
KEEPS_PLACE(name, Kernel5, Kernel9);
KEEPS_PLACE(graphId, Kernel5, Kernel9);
KEEPS_PLACE(correlationId, Memcpy3, Memcpy5);
KEEPS_PLACE(correlationId, MemcpyPtoP2, MemcpyPtoP4);
KEEPS_PLACE(correlationId, Memset2, Memset4);

/* The range profiler launches this after each range, under the id of the program's call. */
#define PROFILERS_OWN_KERNEL "WaitNs"

struct activity {
    const char *name;
    uint32_t category, device, stream, correlation;
    uint64_t begin_ns, end_ns, bytes;
    bool is_of_graph;
};

#define ACTIVITY(record, ...)                                  \
    ((struct activity){.device = (record)->deviceId,           \
                       .stream = (record)->streamId,           \
                       .correlation = (record)->correlationId, \
                       .begin_ns = (record)->start,            \
                       .end_ns = (record)->end,                \
                       __VA_ARGS__})

static struct {
    const pmtap_host *host;
    pmtap_id bytes;
    uint64_t opened_ns;
    _Atomic uint64_t kernels, graph_kernels, orphans;
} records;

void records_open(const pmtap_host *host)
{
    records.host = host;
    records.opened_ns = host->now_ns();
    records.bytes = tracing_describe_bytes(host);
}

static const char *copy_name(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "copy host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "copy device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
        return "copy within device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "copy within host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "copy between devices";
    default:
        return "copy";
    }
}

static bool read_record(const CUpti_Activity *record, struct activity *activity)
{
    const CUpti_ActivityKernel5 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy3 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP2 *peer = (const void *)record;
    const CUpti_ActivityMemset2 *fill = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        *activity = ACTIVITY(kernel, .category = PMTAP_WORK_KERNEL, .is_of_graph = kernel->graphId,
                             .name = kernel->name ? kernel->name : "(unnamed kernel)");
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        *activity = ACTIVITY(copy, .category = PMTAP_WORK_COPY, .bytes = copy->bytes,
                             .name = copy_name(copy->copyKind));
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        *activity = ACTIVITY(peer, .category = PMTAP_WORK_COPY, .bytes = peer->bytes,
                             .name = copy_name(peer->copyKind));
        return true;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        *activity =
            ACTIVITY(fill, .category = PMTAP_WORK_FILL, .bytes = fill->bytes, .name = "memset");
        return true;
    default:
        return false;
    }
}

static void emit_activity(const struct activity *activity, const struct window *window)
{
    const pmtap_host *host = records.host;
    pmtap_value bytes = {records.bytes, PMTAP_OK, {.u = activity->bytes}};
    pmtap_record record = {.size = sizeof record,
                           .kind = PMTAP_RECORD_ACTIVITY,
                           .category = activity->category,
                           .correlation = activity->correlation,
                           .values = &bytes,
                           .value_count = activity->category != PMTAP_WORK_KERNEL};
    if (!origins_find(activity->correlation, &record.token))
        records.orphans++;
    if (record.token == ORIGIN_HIDDEN)
        return;
    clock_place(window, activity->begin_ns, activity->end_ns, &record);
    record.name = host->intern(host, activity->name, strlen(activity->name));
    record.track = tracks_stream(host, activity->device, activity->stream);
    host->emit(host, &record);
    if (activity->category == PMTAP_WORK_KERNEL)
        records.kernels++;
    if (activity->is_of_graph)
        records.graph_kernels++;
}

void records_walk(uint8_t *buffer, size_t length)
{
    struct window window = clock_window(records.host, records.opened_ns);
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while ((result = cupti.ActivityGetNextRecord(buffer, length, &record)) == CUPTI_SUCCESS) {
        struct activity activity;
        if (read_record(record, &activity) && strcmp(activity.name, PROFILERS_OWN_KERNEL) != 0)
            emit_activity(&activity, &window);
    }
    /* After an incomplete record, the rest of the buffer cannot be read. */
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        tracing_lose_some(records.host);
}

struct record_counts records_counts(void)
{
    return (struct record_counts){records.kernels, records.graph_kernels, records.orphans};
}
