/* A scripted backend with all three kinds of data. Test programs drive it through mock_command. */
#include <errno.h>
#include <inttypes.h>
#include <pmtap_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_MAX = 64, WORK = 0, ENABLED, RUNNING, WIDE_VALUES = 300 };

static struct {
    const pmtap_host *host;
    pmtap_id energy, power, occupancy, device, queue, bytes, traffic, device_energy;
    uint64_t polls, interval_ns, correlation, kept_token;
    int is_traced;
    uint32_t held_count;
    pmtap_record held[HELD_MAX];
} mock;

/* The default model would allocate at a thread's first use. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uint64_t counters[3], percent_off;
    int fails_to_read;
} own;

static const pmtap_option options[] = {
    {"status", PMTAP_OPTION_COUNT, "0", "open fails with the negative of this"},
    {"silent", PMTAP_OPTION_SWITCH, "off", "and logs no reason"},
    {"counters", PMTAP_OPTION_SWITCH, "on", "measure threads"},
    {"interval", PMTAP_OPTION_DURATION, "0", "between samples; 0: none"},
    {"trace", PMTAP_OPTION_SWITCH, "off", "print each callback"},
    {"declines", PMTAP_OPTION_COUNT, "0", "open's result"},
    {"event", PMTAP_OPTION_TEXT, "work", "the counter's name"},
    {NULL, 0, NULL, NULL}};

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host;
    if (strcmp(key, "event") != 0)
        return PMTAP_OK;
    offer(listener, "work", NULL);
    offer(listener, "labour", NULL);
    return PMTAP_OK;
}

static int check(const pmtap_host *host)
{
    const char *event = host->option(host, "event");
    if (strcmp(event, "work") != 0 && strcmp(event, "labour") != 0) {
        host->reject(host, "event", "unknown event", event);
        return PMTAP_E_CONFIG;
    }
    return -(int)host->option_number(host, "status");
}

static pmtap_id add_metric(pmtap_metric metric)
{
    metric.size = sizeof metric;
    return mock.host->add_metric(mock.host, &metric);
}

static void add_counters(const pmtap_host *host)
{
    pmtap_id enabled = add_metric((pmtap_metric){.name = "enabled"});
    pmtap_id running = add_metric((pmtap_metric){.name = "running"});
    host->add_slot(host, add_metric((pmtap_metric){.name = host->option(host, "event"),
                                                   .enabled = enabled,
                                                   .running = running}));
    host->add_slot(host, enabled);
    host->add_slot(host, running);
}

static int open_mock(const pmtap_host *host, void **self)
{
    memset(&mock, 0, sizeof mock);
    mock.host = host;
    *self = &mock;
    int status = check(host);
    if (status && status != PMTAP_E_CONFIG && !host->option_number(host, "silent")) {
        host->log(host, status, "the script says no");
        add_metric(
            (pmtap_metric){.name = "work", .status = status, .reason = "the script says no"});
    }
    if (status)
        return status;
    if (host->option_number(host, "counters"))
        add_counters(host);
    mock.device = host->define(host, "device", "card", 0,
                               (pmtap_attribute[]){{"uuid", "mock-1"}, {NULL, NULL}});
    mock.queue = host->define(host, "track", "queue", mock.device, NULL);
    mock.energy = add_metric((pmtap_metric){
        .name = "energy", .unit = "J", .scale = 0.5, .bits = 32, .scope = PMTAP_OF_PROCESS});
    mock.power = add_metric((pmtap_metric){
        .name = "power", .type = PMTAP_F64, .kind = PMTAP_METRIC_GAUGE, .scope = PMTAP_OF_PROCESS});
    mock.occupancy = add_metric(
        (pmtap_metric){.name = "occupancy", .kind = PMTAP_METRIC_DELTA, .scope = PMTAP_OF_DEVICE});
    mock.interval_ns = host->option_number(host, "interval");
    mock.is_traced = (int)host->option_number(host, "trace");
    return (int)host->option_number(host, "declines");
}

static int emit(pmtap_record record)
{
    record.size = sizeof record;
    return mock.host->emit(mock.host, &record);
}

static int sample(pmtap_id metric, pmtap_word word)
{
    pmtap_value value = {metric, PMTAP_OK, word};
    return emit((pmtap_record){.kind = PMTAP_RECORD_SAMPLE,
                               .end_ns = mock.host->now_ns(),
                               .values = &value,
                               .value_count = 1});
}

static void phase(void *self, const pmtap_phase *now)
{
    static const char *const states[] = {"", "idle", "warmup", "active"};
    (void)self;
    if (mock.is_traced)
        printf("phase %s %" PRIu64 "\n", states[now->state], now->step);
}

static uint64_t poll_mock(void *self, uint64_t now_ns)
{
    (void)self;
    if (!mock.interval_ns)
        return 0;
    sample(mock.power, (pmtap_word){.f = (double)(mock.polls + 1)});
    __atomic_add_fetch(&mock.polls, 1, __ATOMIC_RELEASE);
    return now_ns + mock.interval_ns;
}

/* Like a vendor's buffer: newest first, and each activity's counters after it. */
static void flush(void *self)
{
    (void)self;
    for (uint32_t count = __atomic_exchange_n(&mock.held_count, 0, __ATOMIC_ACQUIRE); count--;) {
        pmtap_value value = {mock.occupancy, PMTAP_OK, {.u = 75}};
        emit(mock.held[count]);
        emit((pmtap_record){.kind = PMTAP_RECORD_VALUES,
                            .correlation = mock.held[count].correlation,
                            .values = &value,
                            .value_count = 1});
    }
}

static void close_mock(void *self)
{
    (void)self;
    if (mock.is_traced)
        puts("close");
}

static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self;
    uint32_t *kept = thread;
    int was_zeroed = *kept == 0;
    *kept = tid;
    return was_zeroed && mock.host->option_number(mock.host, "counters") ? PMTAP_OK
                                                                         : PMTAP_E_ABSENT;
}

static void thread_step(void *self, void *thread, const pmtap_phase *now)
{
    (void)self, (void)thread;
    if (mock.is_traced)
        printf("step %" PRIu64 "\n", now->step);
}

static int thread_read(void *self, void *thread, uint64_t *slots)
{
    (void)self, (void)thread;
    own.counters[ENABLED] += 100;
    own.counters[RUNNING] += 100 - own.percent_off;
    memcpy(slots, own.counters, sizeof own.counters);
    errno = EDOM;
    return own.fails_to_read ? PMTAP_E_FAILED : PMTAP_OK;
}

static void region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    (void)self, (void)thread;
    if (mock.is_traced)
        printf("%s %s %" PRIu64 "\n", is_begin ? "begin" : "end", name, token);
}

static void thread_close(void *self, void *thread)
{
    (void)self, (void)thread;
    if (mock.is_traced)
        puts("thread_close");
}

static pmtap_record activity(const char *name, uint64_t duration_ns)
{
    uint64_t now_ns = mock.host->now_ns();
    return (pmtap_record){.kind = PMTAP_RECORD_ACTIVITY,
                          .track = mock.queue,
                          .name = mock.host->intern(mock.host, name, strlen(name)),
                          .begin_ns = now_ns,
                          .end_ns = now_ns + duration_ns,
                          .correlation = ++mock.correlation};
}

static int launch(uint64_t duration_ns, uint32_t category)
{
    pmtap_record held = activity("kernel", duration_ns);
    held.category = category;
    mock.held[mock.held_count % HELD_MAX] = held;
    __atomic_add_fetch(&mock.held_count, 1, __ATOMIC_RELEASE);
    return emit((pmtap_record){.kind = PMTAP_RECORD_LINK,
                               .token = mock.host->token(mock.host, 0),
                               .correlation = held.correlation});
}

static int wide_activity(void)
{
    pmtap_value values[WIDE_VALUES];
    for (size_t i = 0; i < WIDE_VALUES; i++) {
        char name[16];
        snprintf(name, sizeof name, "m%zu", i);
        values[i] =
            (pmtap_value){add_metric((pmtap_metric){
                              .name = name, .kind = PMTAP_METRIC_DELTA, .scope = PMTAP_OF_DEVICE}),
                          PMTAP_OK,
                          {.u = i}};
    }
    pmtap_record record = activity("wide", 1000);
    record.values = values;
    record.value_count = WIDE_VALUES;
    return emit(record);
}

static void work(uint64_t amount)
{
    uint64_t counted = amount * (100 - own.percent_off) / 100;
    own.counters[WORK] += counted;
    own.counters[ENABLED] += amount;
    own.counters[RUNNING] += counted;
}

static void describe_device_work(void)
{
    const pmtap_attribute formula[] = {
        {"formula", "moved / seconds"}, {"unit", "B/s"}, {"input:moved", "traffic"}, {NULL, NULL}};
    mock.host->define(mock.host, "formula", "rate", 0, formula);
    pmtap_metric metric = {
        .name = "bytes", .unit = "B", .kind = PMTAP_METRIC_DELTA, .scope = PMTAP_OF_DEVICE};
    mock.bytes = add_metric(metric);
    metric.name = "traffic";
    mock.traffic = add_metric(metric);
    mock.device_energy =
        add_metric((pmtap_metric){.name = "energy", .unit = "J", .scope = PMTAP_OF_DEVICE});
}

/* A copy moves ten bytes in a nanosecond. */
static int device_work(const char *name, uint32_t category, uint64_t duration_ns, uint64_t token)
{
    pmtap_value bytes = {mock.bytes, PMTAP_OK, {.u = 10 * duration_ns}};
    pmtap_record record = activity(name, duration_ns);
    record.category = category;
    record.token = token;
    record.values = &bytes;
    record.value_count = category == PMTAP_WORK_COPY;
    return emit(record);
}

static int device_value(pmtap_record record, pmtap_id metric, uint64_t word)
{
    record.track = mock.device;
    record.end_ns = record.kind == PMTAP_RECORD_SAMPLE ? mock.host->now_ns() : 0;
    record.values = &(pmtap_value){metric, PMTAP_OK, {.u = word}};
    record.value_count = 1;
    return emit(record);
}

static int distinct_kernels(uint64_t count, uint64_t token)
{
    for (uint64_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel_%" PRIu64, i);
        device_work(name, PMTAP_WORK_KERNEL, 1000, token);
    }
    return PMTAP_OK;
}

/* Work as a vendor that knows its launches gives it: for the open region, or else the kept one. */
static int device_command(const char *command, uint64_t number)
{
    static const char kernel[] = "_Z4gemmPf";
    const pmtap_host *host = mock.host;
    uint64_t token = host->token(host, 0) ? host->token(host, 0) : mock.kept_token;
    pmtap_record values = {.kind = PMTAP_RECORD_VALUES, .token = token};
    if (!mock.bytes)
        describe_device_work();
    if (strcmp(command, "kernel") == 0)
        return device_work(kernel, PMTAP_WORK_KERNEL, number, token);
    if (strcmp(command, "kernels") == 0)
        return distinct_kernels(number, token);
    if (strcmp(command, "linked_kernel") == 0)
        return launch(number, PMTAP_WORK_KERNEL);
    if (strcmp(command, "transfer") == 0)
        return device_work("upload", PMTAP_WORK_COPY, number, token);
    if (strcmp(command, "device_energy") == 0)
        return device_value((pmtap_record){.kind = PMTAP_RECORD_SAMPLE}, mock.device_energy,
                            number);
    if (strcmp(command, "region_traffic") == 0)
        return device_value(values, mock.traffic, number);
    values.name = host->intern(host, kernel, strlen(kernel));
    if (strcmp(command, "traffic") == 0)
        return device_value(values, mock.traffic, number);
    if (strcmp(command, "keep_token") != 0)
        return PMTAP_E_UNSUPPORTED;
    mock.kept_token = token;
    return PMTAP_OK;
}

__attribute__((visibility("default"))) int64_t mock_command(const char *command, uint64_t number);

int64_t mock_command(const char *command, uint64_t number)
{
    if (strcmp(command, "work") == 0)
        work(number);
    else if (strcmp(command, "percent_off") == 0)
        own.percent_off = number;
    else if (strcmp(command, "fail_reads") == 0)
        own.fails_to_read = (int)number;
    else if (strcmp(command, "preset") == 0)
        own.counters[WORK] = number;
    else if (strcmp(command, "energy") == 0)
        return sample(mock.energy, (pmtap_word){.u = (uint32_t)number});
    else if (strcmp(command, "launch") == 0)
        return launch(number, PMTAP_WORK_OTHER);
    else if (strcmp(command, "copy") == 0)
        return emit(activity("copy", number));
    else if (strcmp(command, "wide") == 0)
        return wide_activity();
    else if (strcmp(command, "kind") == 0)
        return emit((pmtap_record){.kind = (uint32_t)number});
    else if (strcmp(command, "lose") == 0)
        return emit((pmtap_record){.kind = PMTAP_RECORD_LOSS, .count = number});
    else if (strcmp(command, "token") == 0)
        return (int64_t)mock.host->token(mock.host, (uint32_t)number);
    else if (strcmp(command, "polls") == 0)
        return (int64_t)__atomic_load_n(&mock.polls, __ATOMIC_ACQUIRE);
    else
        return device_command(command, number);
    return PMTAP_OK;
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static pmtap_backend backend = {.size = sizeof backend,
                                    .abi_major = PMTAP_ABI_MAJOR,
                                    .flags = PMTAP_BACKEND_FORK_REOPEN,
                                    .thread_bytes = sizeof(uint32_t),
                                    .name = "mock",
                                    .version = "1",
                                    .options = options,
                                    .check = check,
                                    .list = list,
                                    .open = open_mock,
                                    .phase = phase,
                                    .poll = poll_mock,
                                    .flush = flush,
                                    .close = close_mock,
                                    .thread_open = thread_open,
                                    .thread_step = thread_step,
                                    .thread_read = thread_read,
                                    .region_edge = region_edge,
                                    .thread_close = thread_close};
    /* Without these two, its threads take the core's fast path for counters. */
    if (getenv("MOCK_IS_DEAF")) {
        backend.thread_step = NULL;
        backend.region_edge = NULL;
    }
    return host_abi_major == PMTAP_ABI_MAJOR ? &backend : NULL;
}
