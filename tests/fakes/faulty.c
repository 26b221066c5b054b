/* A plugin with every callback, which conforms unless FAULT is "DEED CALLBACK". If FAULTY_LIBRARY
 * is set, poll calls that library. */
#include <dlfcn.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <pmtap_plugin.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 64, INTERVAL_NS = 1000000 };

struct thread {
    uint64_t count;
    int *descriptor;
};

static struct {
    const pmtap_host *host;
    void (*library_call)(void);
    pmtap_id device, energy, load;
    int descriptor, thread_descriptors[THREADS];
    uint32_t threads, polls, stutters;
    useconds_t dawdle_us;
    bool is_reopened;
} faulty;

static _Thread_local volatile int late_variable;
static void *volatile kept;

/* Through this, a compiler cannot leave out an allocation. */
static void *hidden(void *block)
{
    void *volatile copy = block;
    return copy;
}

static bool does(const char *deed, const char *callback)
{
    const char *fault = getenv("FAULT");
    size_t length = strlen(deed);
    return fault && strncmp(fault, deed, length) == 0 && fault[length] == ' ' &&
           strcmp(fault + length + 1, callback) == 0;
}

static void change_the_process(const char *callback)
{
    cpu_set_t one = {0};
    sigset_t blocked;
    if (does("print", callback))
        fputs("hello", stdout);
    if (does("write", callback) && write(STDOUT_FILENO, "hello", 5) < 0)
        abort();
    if (does("handle", callback))
        signal(SIGUSR1, SIG_IGN);
    if (does("block", callback) && !sigemptyset(&blocked) && !sigaddset(&blocked, SIGUSR1))
        pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    if (does("translate", callback))
        setlocale(LC_ALL, "C.UTF-8");
    if (does("pin", callback)) {
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
    }
}

static void use_the_heap(const char *callback)
{
    if (does("malloc", callback))
        free(hidden(malloc(1)));
    if (does("strdup", callback))
        kept = strdup(callback);
    if (does("fopen", callback))
        fclose(fopen("/dev/null", "re"));
    if (does("thread-local", callback))
        late_variable++;
}

static void misbehave(const char *callback)
{
    const pmtap_host *host = faulty.host;
    use_the_heap(callback);
    change_the_process(callback);
    if (does("crash", callback))
        raise(SIGSEGV);
    if (does("exit", callback))
        exit(0);
    if (does("_exit", callback))
        _exit(3);
    while (does("hang", callback))
        pause();
    if (does("dawdle", callback))
        usleep(faulty.dawdle_us);
    if (does("stutter", callback) && __atomic_fetch_add(&faulty.stutters, 1, __ATOMIC_RELAXED) % 2)
        usleep(faulty.dawdle_us);
    if (does("leak", callback))
        open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (does("raw-leak", callback))
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC);
    if (does("reserve", callback))
        host->reserve(host, 1);
    if (does("add_slot", callback))
        host->add_slot(host, faulty.load);
    if (does("emit", callback))
        host->emit(host, &(pmtap_record){.size = sizeof(pmtap_record), .kind = PMTAP_RECORD_LOSS});
}

static int outcome(const char *callback)
{
    misbehave(callback);
    return does("fail", callback) ? PMTAP_E_DENIED : PMTAP_OK;
}

/* Without open ------------------------------------------------------------------------------ */

static int check(const pmtap_host *host)
{
    if (does("trust-text", "check") && strlen(host->option(host, "event")) > 100)
        abort();
    if (does("unnamed-setting", "check"))
        return PMTAP_E_CONFIG;
    if (strcmp(host->option(host, "event"), "work") == 0)
        return outcome("check");
    host->reject(host, "event", "unknown event", host->option(host, "event"));
    return does("accept-rejected", "check") ? PMTAP_OK : PMTAP_E_CONFIG;
}

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host, (void)key;
    offer(listener, does("nameless", "list") ? NULL : "work", NULL);
    return outcome("list");
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    tell(listener, "all", outcome("diagnose"), NULL, NULL);
}

static void launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    (void)host;
    misbehave("launch");
    set(listener, does("assignment", "launch") ? "A=1" : "A", "1");
}

/* Recording --------------------------------------------------------------------------------- */

static pmtap_id add_metric(pmtap_metric metric)
{
    metric.size = sizeof metric;
    return faulty.host->add_metric(faulty.host, &metric);
}

static int open_faulty(const pmtap_host *host, void **self)
{
    faulty = (__typeof__(faulty)){.host = host, .is_reopened = faulty.host != NULL};
    const char *dawdle_us = getenv("DAWDLE_US");
    if (dawdle_us && mkdir("opened", 0700) == 0) /* only in the first process, to save time */
        faulty.dawdle_us = (useconds_t)strtoul(dawdle_us, NULL, 10);
    if (does("absent", "open") || (does("abandon", "open") && open("/dev/null", O_CLOEXEC))) {
        host->log(host, PMTAP_E_ABSENT, "no \033[1mcard");
        return PMTAP_E_ABSENT;
    }
    *self = host->reserve(host, 1);
    if (getenv("FAULTY_LIBRARY"))
        *(void **)&faulty.library_call =
            dlsym(dlopen(getenv("FAULTY_LIBRARY"), RTLD_NOW), "library_call");
    faulty.device = host->define(host, "device", "card", 0, NULL);
    const pmtap_attribute power[] = {
        {"formula", does("bad-formula", "open") ? "joules /" : "joules / seconds"},
        {"peak", does("bad-peak", "open") ? "joule" : "2 * joules"},
        {"role", does("bad-role", "open") ? "toil" : "work"},
        {does("no-input", "open") ? "joules" : "input:joules", "energy"},
        {NULL, NULL}};
    host->define(host, "formula", "power", 0, power);
    faulty.energy = add_metric((pmtap_metric){.name = "energy", .bits = 8 * does("wrap", "poll")});
    faulty.load =
        add_metric((pmtap_metric){.name = "load", .type = PMTAP_F64, .kind = PMTAP_METRIC_GAUGE});
    host->add_slot(host, add_metric((pmtap_metric){.name = "work"}));
    if (does("unexplained", "open"))
        add_metric((pmtap_metric){.name = "heat", .status = PMTAP_E_ABSENT});
    if ((does("trust-memory", "open") && !*self) || (does("trust-ids", "open") && !faulty.device) ||
        (does("trust-number", "open") && !host->option_number(host, "depth")) ||
        (does("open-once", "open") && faulty.is_reopened) || (does("named", "open") && host->flags))
        abort();
    if (outcome("open") < 0)
        return PMTAP_E_DENIED;
    faulty.descriptor = open("/dev/null", does("inherit", "open") ? 0 : O_CLOEXEC);
    return PMTAP_OK;
}

static void phase(void *self, const pmtap_phase *now)
{
    (void)self, (void)now;
    misbehave("phase");
}

static void start(void *self)
{
    (void)self;
    misbehave("start");
}

static uint64_t poll_faulty(void *self, uint64_t now_ns)
{
    (void)self;
    misbehave("poll");
    if (faulty.library_call)
        faulty.library_call();
    uint64_t energy = 100 * (uint64_t)++faulty.polls;
    if (does("wrap", "poll") || does("fall", "poll"))
        energy %= 256;
    pmtap_value values[] = {
        {does("metric", "poll") ? faulty.device : faulty.energy, PMTAP_OK, {.u = energy}},
        {faulty.load, PMTAP_OK, {.f = does("nan", "poll") ? NAN : 1.0 / faulty.polls}}};
    pmtap_record sample = {.size = does("unsized", "poll") ? 0 : sizeof sample,
                           .kind = PMTAP_RECORD_SAMPLE,
                           .track = does("track", "poll") ? faulty.load : faulty.device,
                           .end_ns = now_ns - (does("disorder", "poll") ? energy * INTERVAL_NS : 0),
                           .values = does("valueless", "poll") ? NULL : values,
                           .value_count = 2};
    int status = faulty.host->emit(faulty.host, &sample);
    if ((does("trust-room", "poll") && status == PMTAP_E_FULL) ||
        (does("trust-recording", "poll") && status == PMTAP_E_GONE))
        abort();
    return (does("spin", "poll") ? 0 : now_ns) + INTERVAL_NS;
}

static void flush(void *self)
{
    (void)self;
    const pmtap_host *host = faulty.host;
    uint64_t now_ns = host->now_ns() + (does("clock", "flush") ? UINT64_C(1) << 60 : 0);
    misbehave("flush");
    host->emit(host, &(pmtap_record){.size = sizeof(pmtap_record),
                                     .kind = PMTAP_RECORD_ACTIVITY,
                                     .category = does("category", "flush") ? 99 : PMTAP_WORK_KERNEL,
                                     .name = does("name", "flush") ? 5 : host->intern(host, "k", 1),
                                     .token = does("token", "flush"),
                                     .begin_ns = now_ns + does("reversed", "flush"),
                                     .end_ns = now_ns});
}

static void close_faulty(void *self)
{
    (void)self;
    misbehave("close");
    if (does("trust-start", "close") && !faulty.polls)
        abort();
    if (!does("keep", "close"))
        close(faulty.descriptor);
}

static void forked(void *self)
{
    (void)self;
    misbehave("forked");
    close(faulty.descriptor);
    for (uint32_t i = 0; i < faulty.threads && !does("keep", "forked"); i++)
        close(faulty.thread_descriptors[i]);
}

/* Measured threads -------------------------------------------------------------------------- */

static int thread_open(void *self, void *state, uint32_t tid)
{
    (void)self, (void)tid;
    struct thread *thread = state;
    if (outcome("thread_open") < 0)
        return PMTAP_E_DENIED;
    if (does("overrun", "thread_open"))
        thread[1].count = 0;
    thread->count = does("wrap", "thread_read") ? UINT64_MAX - 2 : 1000;
    thread->descriptor = &faulty.thread_descriptors[faulty.threads++];
    *thread->descriptor = open("/dev/null", does("inherit", "thread_open") ? 0 : O_CLOEXEC);
    return does("crowd", "thread_open") && faulty.threads > 4 ? raise(SIGABRT) : PMTAP_OK;
}

static void thread_step(void *self, void *state, const pmtap_phase *now)
{
    (void)self, (void)state, (void)now;
    misbehave("thread_step");
}

static int thread_read(void *self, void *state, uint64_t *slots)
{
    (void)self;
    struct thread *thread = state;
    thread->count += does("fall", "thread_read") ? -1 : 1;
    if (does("stumble", "thread_read") && thread->count % 20 == 0)
        usleep(1000);
    if (!does("skip", "thread_read"))
        slots[0] = thread->count;
    if (does("overrun", "thread_read"))
        slots[1] = 0;
    return outcome("thread_read");
}

static void region_edge(void *self, void *state, int is_begin, uint64_t token, const char *name)
{
    (void)self, (void)state, (void)token, (void)name;
    if (!is_begin)
        misbehave("region_edge");
}

static void thread_close(void *self, void *state)
{
    (void)self;
    struct thread *thread = state;
    misbehave("thread_close");
    if (!does("keep", "thread_close"))
        close(*thread->descriptor);
    *thread->descriptor = -1;
}

static uint64_t bytes_read(void *self)
{
    (void)self;
    misbehave("bytes_read");
    return 0;
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static pmtap_option options[] = {{"event", PMTAP_OPTION_TEXT, "work", "a name"},
                                     {"depth", PMTAP_OPTION_COUNT, "1", "a number"},
                                     {0}};
    static const pmtap_backend backend = {sizeof backend,
                                          PMTAP_ABI_MAJOR,
                                          PMTAP_BACKEND_AUTO | PMTAP_BACKEND_FORK_REOPEN,
                                          sizeof(struct thread),
                                          "faulty",
                                          "1",
                                          options,
                                          check,
                                          list,
                                          diagnose,
                                          launch,
                                          open_faulty,
                                          phase,
                                          start,
                                          poll_faulty,
                                          flush,
                                          close_faulty,
                                          forked,
                                          thread_open,
                                          thread_step,
                                          thread_read,
                                          region_edge,
                                          thread_close,
                                          bytes_read};
    (void)host_abi_major;
    misbehave("pmtap_plugin_entry");
    if (does("key", "pmtap_plugin_entry"))
        options[1].key = "Depth";
    if (does("fallback", "pmtap_plugin_entry"))
        options[1].fallback = "deep";
    return &backend;
}
