/* A backend of version 1.0, with every callback, service and kind of record. Each read of a thread
 * adds `step` to its counter, and each region named "launch" runs a kernel of 500 ns. */
#include <pmtap_plugin.h>
#include <stdio.h>
#include <string.h>

/* What follows a sized struct is not zero, so a later host must go by its size. */
#define SIZED(type, name, ...)            \
    struct {                              \
        type value;                       \
        char beyond[256];                 \
    } name;                               \
    memset(&name, 0xff, sizeof name);     \
    name.value = (type)                   \
    {                                     \
        .size = sizeof(type), __VA_ARGS__ \
    }

enum { PHASE = 1, START = 2, POLL = 4, FLUSH = 8, STEP = 16, THREAD_CLOSE = 32, BYTES = 64 };

struct state {
    const pmtap_host *host;
    pmtap_id device, queue, module, energy, power, moved;
    uint64_t step, launches;
    unsigned called;
};

static const pmtap_option options[] = {{"event", PMTAP_OPTION_TEXT, "work", "the counter's name"},
                                       {"step", PMTAP_OPTION_COUNT, "100", "added by each read"},
                                       {"is_on", PMTAP_OPTION_SWITCH, "on", "a switch"},
                                       {"room", PMTAP_OPTION_BYTES, "2K", "a size"},
                                       {"interval", PMTAP_OPTION_DURATION, "3ms", "a time"},
                                       {NULL, 0, NULL, NULL}};

static void note(struct state *state, unsigned callback)
{
    __atomic_fetch_or(&state->called, callback, __ATOMIC_RELAXED);
}

static int check(const pmtap_host *host)
{
    if (strcmp(host->option(host, "event"), "work") == 0)
        return PMTAP_OK;
    host->reject(host, "event", "unknown event", host->option(host, "event"));
    return PMTAP_E_CONFIG;
}

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "event") == 0)
        offer(listener, "work", "what a thread does");
    if (strcmp(key, "devices") == 0)
        offer(listener, "card 0", "a card");
    return host->abi_major == PMTAP_ABI_MAJOR ? PMTAP_OK : PMTAP_E_UNSUPPORTED;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    tell(listener, "counters", PMTAP_OK, "they count", NULL);
    tell(listener, "fans", PMTAP_E_DENIED, "they are locked", "unlock them");
}

static void launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    (void)host;
    set(listener, "FROZEN_LAUNCHED", "yes");
}

static pmtap_id add_metric(const pmtap_host *host, const char *name, const char *unit,
                           uint32_t kind, uint32_t scope, const char *why_absent)
{
    SIZED(pmtap_metric, metric, .type = PMTAP_U64, .kind = kind, .scope = scope, .name = name,
          .unit = unit, .scale = unit && *unit == 'J' ? 0.5 : 0, .reason = why_absent,
          .status = why_absent ? PMTAP_E_ABSENT : PMTAP_OK);
    return host->add_metric(host, &metric.value);
}

static void describe(struct state *state, const pmtap_host *host)
{
    static const pmtap_attribute card[] = {{"uuid", "card-0"}, {"model", "Card"}, {NULL, NULL}};
    static const pmtap_attribute half[] = {{"formula", "w / 2"}, {"input:w", "work"}, {NULL, NULL}};
    state->device = host->define(host, "device", "card 0", 0, card);
    state->queue = host->define(host, "track", "queue", state->device, NULL);
    state->module = host->define(host, "module", "/opt/app/gone", 0, NULL);
    host->define(host, "formula", "half", 0, half);
    state->energy = add_metric(host, "energy", "J", PMTAP_METRIC_CUMULATIVE, PMTAP_OF_DEVICE, NULL);
    state->power = add_metric(host, "power", "W", PMTAP_METRIC_GAUGE, PMTAP_OF_DEVICE, NULL);
    state->moved = add_metric(host, "moved", "B", PMTAP_METRIC_DELTA, PMTAP_OF_DEVICE, NULL);
    add_metric(host, "lacking", NULL, PMTAP_METRIC_CUMULATIVE, PMTAP_OF_THREAD, "not on this card");
}

static int open_backend(const pmtap_host *host, void **self)
{
    struct state *state = *self = host->reserve(host, sizeof *state);
    if (!state) {
        host->log(host, PMTAP_E_FULL, "no memory");
        return PMTAP_E_FULL;
    }
    state->host = host;
    state->step = host->option_number(host, "step");
    describe(state, host);
    int slot = host->add_slot(
        host, add_metric(host, "work", NULL, PMTAP_METRIC_CUMULATIVE, PMTAP_OF_THREAD, NULL));
    if (slot < 0)
        host->log(host, slot, "no slot");
    return slot < 0 ? slot : PMTAP_OK;
}

static void sample(struct state *state, uint64_t energy)
{
    const pmtap_value values[] = {{state->energy, PMTAP_OK, {.u = energy}},
                                  {state->power, PMTAP_OK, {.u = 75}}};
    SIZED(pmtap_record, record, .kind = PMTAP_RECORD_SAMPLE, .track = state->device,
          .end_ns = state->host->now_ns(), .values = values, .value_count = 2);
    state->host->emit(state->host, &record.value);
}

static void phase(void *self, const pmtap_phase *now)
{
    note(self, now->size >= sizeof *now && now->state == PMTAP_PHASE_ACTIVE ? PHASE : 0);
}

static void start(void *self)
{
    note(self, START);
    sample(self, 1000);
}

static uint64_t poll_backend(void *self, uint64_t now_ns)
{
    note(self, now_ns ? POLL : 0);
    return 0;
}

static void flush(void *self)
{
    note(self, FLUSH);
}

static void close_backend(void *self)
{
    struct state *state = self;
    const pmtap_host *host = state->host;
    if (!(__atomic_load_n(&state->called, __ATOMIC_RELAXED) & START))
        return;
    sample(state, 1024);
    SIZED(pmtap_record, loss, .kind = PMTAP_RECORD_LOSS, .track = state->queue, .count = 4);
    host->emit(host, &loss.value);
    host->own_bytes_written(host);
    char text[256];
    uint64_t read = host->own_bytes_read(host);
    snprintf(text, sizeof text, "called %u, options %d %d %d, read %d, step %d, run '%s' %d",
             __atomic_load_n(&state->called, __ATOMIC_RELAXED),
             (int)host->option_number(host, "is_on"), (int)host->option_number(host, "room"),
             (int)host->option_number(host, "interval"), (int)read, (int)host->step(host),
             host->run_id, host->patience_ns && host->output && host->rank_count < 2);
    host->log(host, PMTAP_OK, text);
}

static void forked(void *self)
{
    (void)self;
}

struct thread {
    uint64_t work, tid;
};

static int thread_open(void *self, void *thread, uint32_t tid)
{
    (void)self;
    ((struct thread *)thread)->tid = tid;
    return PMTAP_OK;
}

static void thread_step(void *self, void *thread, const pmtap_phase *now)
{
    (void)thread, (void)now;
    note(self, STEP);
}

static int thread_read(void *self, void *thread, uint64_t *slots)
{
    slots[0] = ((struct thread *)thread)->work += ((struct state *)self)->step;
    return PMTAP_OK;
}

static void region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    struct state *state = self;
    const pmtap_host *host = state->host;
    if (!is_begin || strcmp(name, "launch") != 0 || !host->token(host, 0))
        return;
    uint64_t now = host->now_ns(), id = __atomic_add_fetch(&state->launches, 1, __ATOMIC_RELAXED);
    const pmtap_value moved = {state->moved, PMTAP_OK, {.u = 4096}};
    const pmtap_value frame = {state->module, PMTAP_OK, {.u = 0x1234}};
    pmtap_id kernel = host->intern(host, "axpy!", 4);
    SIZED(pmtap_record, link, .kind = PMTAP_RECORD_LINK, .token = token, .correlation = id);
    SIZED(pmtap_record, activity, .kind = PMTAP_RECORD_ACTIVITY, .track = state->queue,
          .name = kernel, .begin_ns = now, .end_ns = now + 500, .token = token, .correlation = id,
          .category = PMTAP_WORK_KERNEL);
    SIZED(pmtap_record, values, .kind = PMTAP_RECORD_VALUES, .track = state->queue, .name = kernel,
          .token = token, .correlation = id, .values = &moved, .value_count = 1);
    SIZED(pmtap_record, stack, .kind = PMTAP_RECORD_STACK, .begin_ns = now, .end_ns = now,
          .correlation = ((struct thread *)thread)->tid, .count = 1000, .values = &frame,
          .value_count = 1, .category = PMTAP_STACK_CUT);
    host->emit(host, &link.value);
    host->emit(host, &activity.value);
    host->emit(host, &values.value);
    host->emit(host, &stack.value);
}

static void thread_close(void *self, void *thread)
{
    (void)thread;
    note(self, THREAD_CLOSE);
}

static uint64_t bytes_read(void *self)
{
    note(self, BYTES);
    return 11;
}

static const struct {
    pmtap_backend backend;
    uintptr_t beyond[4];
} table = {{.size = sizeof(pmtap_backend),
            .abi_major = PMTAP_ABI_MAJOR,
            .flags = PMTAP_BACKEND_FORK_REOPEN,
            .thread_bytes = sizeof(struct thread),
            .name = "frozen",
            .version = "1.0",
            .options = options,
            .check = check,
            .list = list,
            .diagnose = diagnose,
            .launch = launch,
            .open = open_backend,
            .phase = phase,
            .start = start,
            .poll = poll_backend,
            .flush = flush,
            .close = close_backend,
            .forked = forked,
            .thread_open = thread_open,
            .thread_step = thread_step,
            .thread_read = thread_read,
            .region_edge = region_edge,
            .thread_close = thread_close,
            .bytes_read = bytes_read},
           {1, 1, 1, 1}};

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    (void)host_abi_major;
    return &table.backend;
}
