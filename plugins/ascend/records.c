#include "records.h"

#include "device_clock.h"
#include "device_tracing.h"
#include "devices.h"
#include "history.h"
#include "mspti.h"
#include "origins.h"
#include "pending.h"
#include "streams.h"
#include "whereabouts.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { REMEMBERED_PHASES = 1024 };

struct activity {
    const char *name;
    uint32_t category, stream;
    int logic_id;
    uint64_t begin, end, correlation, bytes;
    bool is_transfer, has_bytes;
};

static struct {
    const pmtap_host *host;
    pmtap_id bytes;
    uint64_t opened_ns;
    struct history wanted;
    _Atomic uint64_t kernels, orphans;
} records;

bool records_open(const pmtap_host *host)
{
    records.host = host;
    records.opened_ns = host->now_ns();
    records.bytes = tracing_describe_bytes(host);
    return history_open(&records.wanted, host, REMEMBERED_PHASES);
}

void records_want(bool is_wanted)
{
    history_add(&records.wanted, records.wanted.count ? records.host->now_ns() : 0, is_wanted);
}

/* Reading ---------------------------------------------------------------------------------- */

#define ON_DEVICE(record, ...)                            \
    ((struct activity){.logic_id = (int)(record)->device, \
                       .stream = (record)->stream,        \
                       .begin = (record)->begin,          \
                       .end = (record)->end,              \
                       __VA_ARGS__})

static const char *name_or(const char *name, const char *fallback)
{
    return name && *name ? name : fallback;
}

/* The times of an asynchronous one are those of putting it in the queue. As a copy it would show a
 * bandwidth that no link has. */
static struct activity read_transfer(const struct mspti_transfer *transfer)
{
#define BOTH(name)            \
    {                         \
        name, "enqueue " name \
    }
    static const char *const fill[2] = BOTH("memset");
    static const char *const copies[][2] = {
        BOTH("copy"), BOTH("copy within host"), BOTH("copy host to device"),
        BOTH("copy device to host"), BOTH("copy within device")};
#undef BOTH
    bool is_fill = transfer->kind == MSPTI_MEMSET, is_queued = transfer->is_asynchronous;
    uint32_t direction = transfer->direction_or_value;
    return (struct activity){
        .name = (is_fill ? fill : copies[direction < COUNT(copies) ? direction : 0])[is_queued],
        .category = is_queued ? PMTAP_WORK_OTHER
                    : is_fill ? PMTAP_WORK_FILL
                              : PMTAP_WORK_COPY,
        .logic_id = devices_logic_id(transfer->device),
        .stream = transfer->stream,
        .begin = transfer->begin,
        .end = transfer->end,
        .correlation = transfer->correlation,
        .bytes = transfer->bytes,
        .is_transfer = true,
        .has_bytes = true};
}

static struct activity read_communication(const struct mspti_communication *call)
{
    static const uint8_t sizes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16, 0, 1, 1, 1, 1};
    uint64_t size = call->element_type < COUNT(sizes) ? sizes[call->element_type] : 0;
    return ON_DEVICE(call, .name = name_or(call->name, "(unnamed collective)"),
                     .category = PMTAP_WORK_COLLECTIVE, .correlation = call->correlation,
                     .bytes = size * call->elements, .has_bytes = size);
}

static bool read_activity(const void *record, struct activity *activity)
{
    const struct mspti_kernel *kernel = record;
    const struct mspti_hccl *hccl = record;
    switch (*(const uint32_t *)record) {
    case MSPTI_KERNEL:
        *activity = ON_DEVICE(kernel, .name = name_or(kernel->name, "(unnamed kernel)"),
                              .category = PMTAP_WORK_KERNEL, .correlation = kernel->correlation);
        return true;
    case MSPTI_COMMUNICATION:
        *activity = read_communication(record);
        return true;
    case MSPTI_HCCL:
        *activity = ON_DEVICE(hccl, .name = name_or(hccl->name, "(unnamed collective)"),
                              .category = PMTAP_WORK_COLLECTIVE);
        activity->logic_id = devices_logic_id(hccl->device);
        return true;
    case MSPTI_MEMCPY:
    case MSPTI_MEMSET:
        *activity = read_transfer(record);
        return true;
    default:
        return false;
    }
}

/* Emitting --------------------------------------------------------------------------------- */

static uint64_t middle_of(const pmtap_record *record)
{
    return record->begin_ns + (record->end_ns - record->begin_ns) / 2;
}

static bool is_wanted(const pmtap_record *record)
{
    uint64_t wanted;
    return !history_at(&records.wanted, middle_of(record), &wanted) || wanted;
}

/* The middle of the call forgives the most error in msPTI's clock. */
static void take_launch(const void *record, const struct window *window)
{
    const struct mspti_launch *launch = record;
    pmtap_record times;
    uint64_t token;
    if (*(const uint32_t *)record != MSPTI_LAUNCH || !launch->correlation ||
        !clock_place(window, launch->begin, launch->end, &times))
        return;
    if (is_wanted(&times))
        pending_launch(launch->correlation);
    if (whereabouts_of_thread(launch->thread, middle_of(&times), &token))
        origins_keep((uint32_t)launch->correlation, token);
}

/* HCCL numbers each call, as in hcom_allReduce__612_0_1. */
static pmtap_id intern_name(const struct activity *activity)
{
    const char *name = activity->name;
    const char *serial =
        activity->category == PMTAP_WORK_COLLECTIVE ? strstr(name + 1, "__") : NULL;
    return records.host->intern(records.host, name,
                                serial ? (size_t)(serial - name) : strlen(name));
}

static void take_activity(const void *raw, const struct window *window)
{
    const pmtap_host *host = records.host;
    struct activity activity;
    if (!read_activity(raw, &activity))
        return;
    pmtap_value bytes = {records.bytes, PMTAP_OK, {.u = activity.bytes}};
    pmtap_record record = {.size = sizeof record,
                           .kind = PMTAP_RECORD_ACTIVITY,
                           .category = activity.category,
                           .values = &bytes,
                           .value_count = activity.has_bytes};
    bool is_timed = clock_place(window, activity.begin, activity.end, &record);
    bool is_hidden = is_timed && !is_wanted(&record);
    if (activity.correlation || (!is_hidden && !activity.is_transfer))
        pending_work(activity.correlation);
    if (is_hidden)
        return;
    if (activity.is_transfer ? !is_timed || !whereabouts_of_transfer(record.begin_ns, &record.token)
                             : !origins_find((uint32_t)activity.correlation, &record.token))
        records.orphans++;
    record.name = intern_name(&activity);
    record.track = devices_adopt(activity.logic_id);
    if (activity.stream != MSPTI_NO_ID)
        record.track = streams_track(host, record.track, "stream", activity.stream);
    host->emit(host, &record);
    records.kernels += activity.category == PMTAP_WORK_KERNEL;
}

/* msPTI keeps its place in a thread-local, and resets it only at the end of a buffer. */
static bool walk(uint8_t *buffer, size_t length, const struct window *window,
                 void (*take)(const void *record, const struct window *window))
{
    void *record;
    uint32_t result;
    while ((result = mspti.ActivityGetNextRecord(buffer, length, &record)) == MSPTI_OK)
        take(record, window);
    if (result != MSPTI_E_END)
        mspti.ActivityGetNextRecord(buffer, 0, &record);
    return result == MSPTI_E_END;
}

/* A short kernel can be recorded before the call that launched it has returned. */
void records_walk(uint8_t *buffer, size_t length)
{
    const struct window window = clock_window(records.host, records.opened_ns);
    walk(buffer, length, &window, take_launch);
    if (!walk(buffer, length, &window, take_activity))
        tracing_lose_some(records.host);
}

struct record_counts records_counts(void)
{
    return (struct record_counts){records.kernels, records.orphans};
}
