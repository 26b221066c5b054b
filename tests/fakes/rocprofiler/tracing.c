/* Launches and their records. Those come on another thread, out of order, among records of another
 * category, longer than in 1.0, and in memory that is then overwritten. */
#include "inside.h"

#include <unistd.h>

enum { COPY = 10, KERNEL = 11, PENDING_LIMIT = 500, KERNEL_LIMIT = 64, GROWTH = 24 };

static struct pending {
    struct work work;
    struct context *context;
    uint64_t number, kernel, thread, external_id, begin_ns, config, user_data;
} pending[PENDING_LIMIT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*on_buffer)(uint64_t, uint64_t, void **, size_t, void *, uint64_t);
static size_t pending_count;
static uint64_t launch_count, dropped, lag, flushes_to_wait;
static char *kernels[KERNEL_LIMIT];

int rocprofiler_create_buffer(uint64_t context, size_t bytes, size_t watermark, int policy,
                              void (*callback)(uint64_t, uint64_t, void **, size_t, void *,
                                               uint64_t),
                              void *data, uint64_t *buffer)
{
    MAY_FAIL();
    MUST(is_configuring && context && watermark > 1000 && watermark <= bytes && !data);
    MUST(policy == 2); /* the other loses records uncounted */
    const char *text = getenv("FAKE_ROCM_LAG");
    lag = text ? strtoull(text, NULL, 10) : 0;
    on_buffer = callback;
    *buffer = 77;
    return 0;
}

int rocprofiler_configure_buffer_tracing_service(uint64_t context, int kind, const int *operations,
                                                 size_t count, uint64_t buffer)
{
    MUST(is_configuring && (kind == COPY || kind == KERNEL) && !operations && !count &&
         buffer == 77);
    contexts[context].traces[kind - COPY] = true;
    return 0;
}

int rocprofiler_configure_callback_tracing_service(
    uint64_t context, int kind, const int *operations, size_t count,
    void (*callback)(struct callback_record, uint64_t *, void *), void *data)
{
    MUST(is_configuring && kind == 10 && !operations && !count && !data);
    contexts[context].on_code_object = callback;
    return 0;
}

int rocprofiler_configure_external_correlation_id_request_service(
    uint64_t context, const int *kinds, size_t count,
    int (*callback)(uint64_t, uint64_t, int, int, uint64_t, uint64_t *, void *), void *data)
{
    MUST(is_configuring && count == 2 && kinds[0] + kinds[1] == COPY + KERNEL && !data);
    contexts[context].on_id = callback;
    return 0;
}

static void announce(int operation, int phase, uint64_t kernel, const char *name)
{
    struct callback_record record = {0};
    uint64_t symbol[11] = {88, kernel}, user_data = 0;
    char text[4096];
    snprintf(text, sizeof text, "%s.kd", name);
    PUT(const char *, symbol, 24, text);
    PUT(int, &record, 40, 10);
    PUT(int, &record, 44, operation);
    PUT(int, &record, 48, phase);
    PUT(void *, &record, 56, symbol);
    for (struct context *each = contexts; each < contexts + CONTEXT_LIMIT; each++) {
        if (each->is_active && each->on_code_object)
            each->on_code_object(record, &user_data, NULL);
    }
}

/* A kernel has an id on each device, and its name is told once. */
static uint64_t load(const struct work *work)
{
    char key[4096];
    snprintf(key, sizeof key, "%u %s", work->device, work->kernel);
    uint64_t id = 1;
    while (kernels[id] && strcmp(kernels[id], key) != 0)
        MUST(++id < KERNEL_LIMIT);
    if (!kernels[id] && (kernels[id] = strdup(key)) && work->fate != UNANNOUNCED) {
        announce(2, 1, id, work->kernel);
        announce(1, 1, id, "a code object");
        announce(2, 2, id, "unloaded");
    }
    return id;
}

static void write_dispatch(char *info, const struct pending *launch)
{
    PUT(uint64_t, info, 0, 128);
    PUT(uint64_t, info, 8, FIRST_GPU_AGENT + launch->work.device);
    PUT(uint64_t, info, 16, launch->work.queue);
    PUT(uint64_t, info, 24, launch->kernel);
    PUT(uint64_t, info, 32, launch->number);
}

static void write_times(char *times, const struct pending *launch)
{
    PUT(uint64_t, times, 0, launch->begin_ns);
    PUT(uint64_t, times, 8, launch->begin_ns ? launch->begin_ns + launch->work.ns : 0);
}

static struct counted_dispatch as_counted(const struct pending *launch)
{
    struct counted_dispatch data = {{168, launch->number, launch->external_id}};
    write_times((char *)&data + 24, launch);
    write_dispatch((char *)&data + 40, launch);
    return data;
}

static void write_record(char *record, const struct pending *launch)
{
    const struct work *work = &launch->work;
    PUT(uint64_t, record, 0, (work->kernel ? 184 : 96) + GROWTH);
    PUT(int, record, 8, work->kernel ? KERNEL : COPY);
    PUT(int, record, 12, work->direction);
    PUT(uint64_t, record, 16, launch->number);
    PUT(uint64_t, record, 24, launch->external_id);
    PUT(uint64_t, record, 32, launch->thread);
    write_times(record + 40, launch);
    if (work->kernel) {
        write_dispatch(record + 56, launch);
        return;
    }
    uint64_t own = FIRST_GPU_AGENT + work->device, peer = FIRST_GPU_AGENT + work->peer;
    PUT(uint64_t, record, 56, work->direction == 4 ? peer : work->direction == 2 ? own : CPU_AGENT);
    PUT(uint64_t, record, 64, work->direction >= 3 ? own : CPU_AGENT);
    PUT(uint64_t, record, 72, work->amount);
}

static void *report_pending(void *unused)
{
    static _Alignas(8) char records[PENDING_LIMIT][184 + GROWTH], headers[2 * PENDING_LIMIT][16];
    static uint64_t counts[MOST_RECORDS][5];
    void *pointers[2 * PENDING_LIMIT];
    for (size_t i = 0; i < 2 * pending_count; i++) {
        const struct pending *launch = &pending[pending_count - 1 - i / 2];
        write_record(records[i / 2], launch);
        PUT(uint32_t, headers[i], 0, i % 2 ? 3 : 1);
        PUT(uint32_t, headers[i], 4, launch->work.kernel ? KERNEL : COPY);
        PUT(void *, headers[i], 8, records[i / 2]);
        pointers[i] = headers[i];
        if (i % 2 && launch->config)
            launch->context->on_counts(as_counted(launch), counts,
                                       write_counts(launch->config,
                                                    FIRST_GPU_AGENT + launch->work.device,
                                                    launch->work.amount, counts),
                                       launch->user_data, NULL);
    }
    on_buffer(1, 77, pointers, 2 * pending_count, NULL, dropped);
    memset(records, 0xdd, pending_count * sizeof *records);
    pending_count = 0;
    return unused;
}

static void report_on_another_thread(void)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, report_pending, NULL) == 0);
    pthread_join(thread, NULL);
}

int rocprofiler_flush_buffer(uint64_t buffer)
{
    MAY_FAIL();
    MUST(buffer == 77);
    pthread_mutex_lock(&lock);
    if (flushes_to_wait)
        flushes_to_wait--;
    else if (pending_count)
        report_on_another_thread();
    pthread_mutex_unlock(&lock);
    return 0;
}

static void launch_in(struct context *context, struct pending launch)
{
    const struct work *work = &launch.work;
    launch.context = context;
    MUST(context->on_id(launch.thread, (uint64_t)(context - contexts), work->kernel ? KERNEL : COPY,
                        1, launch.number, &launch.external_id, NULL) == 0);
    if (work->kernel && context->on_dispatch)
        context->on_dispatch(as_counted(&launch), &launch.config, &launch.user_data, NULL);
    launch.begin_ns = work->fate == UNTIMED ? 0 : sdk_now();
    pthread_mutex_lock(&lock);
    dropped += work->fate == DROPPED;
    flushes_to_wait = lag;
    if (work->fate != DROPPED && work->fate != NEVER_ENDS)
        pending[pending_count++] = launch;
    if (pending_count == PENDING_LIMIT)
        report_on_another_thread();
    pthread_mutex_unlock(&lock);
}

void submit(const struct work *work)
{
    pthread_mutex_lock(&lock);
    struct pending launch = {*work, .number = ++launch_count,
                             .kernel = work->kernel ? load(work) : 0, .thread = (uint64_t)gettid()};
    pthread_mutex_unlock(&lock);
    if (work->kernel)
        add_to_device(work->device, work->amount);
    for (struct context *each = contexts; each < contexts + CONTEXT_LIMIT; each++) {
        if (each->is_active && each->traces[work->kernel != NULL])
            launch_in(each, launch);
    }
}
