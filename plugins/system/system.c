/* The system backend: samples the process's CPU time, resident memory and I/O. */
#include "pmtap_plugin.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef PROC_ROOT
#define PROC_ROOT "/proc"
#endif

#define IO_CURE "mount /proc, on a kernel with CONFIG_TASK_IO_ACCOUNTING"

enum { CPU_TIME, RESIDENT_MEMORY, READ_BYTES, WRITTEN_BYTES, FIGURES };
enum { SHORTEST_INTERVAL_NS = 1000000, PROC_TEXT_BYTES = 512, QUIET_ATTEMPTS = 4 };

static const struct figure {
    const char *name, *unit;
    uint32_t kind;
    const char *if_missing, *cure;
} figures[FIGURES] = {
    {"cpu-time", "ns", PMTAP_METRIC_CUMULATIVE, "the kernel gives no CPU time for this process",
     NULL},
    {"resident-memory", "B", PMTAP_METRIC_GAUGE, "no memory figure in /proc/thread-self/statm",
     "mount /proc"},
    {"read-bytes", "B", PMTAP_METRIC_CUMULATIVE, "no I/O figures in /proc/self/io", IO_CURE},
    {"written-bytes", "B", PMTAP_METRIC_CUMULATIVE, "no I/O figures in /proc/self/io", IO_CURE},
};

struct sample {
    uint64_t time_ns;
    struct reading {
        int status; /* PMTAP_E_BUSY: pmtap's own share is unknown just now */
        uint64_t value;
    } of[FIGURES];
};

struct system_backend {
    const pmtap_host *host;
    uint64_t interval_ns;
    _Atomic uint64_t proc_bytes_read;
    atomic_bool has_baseline; /* hands all that follows from `phase` to `poll` */
    bool sent_baseline;
    struct sample baseline;
    pmtap_id metrics[FIGURES];
    uint64_t highest[FIGURES];
};

/* Reading ---------------------------------------------------------------------------------- */

/* Keeps no descriptor: where pmtap has no threads, the application could close and reuse it.
 * Goes around libc's wrappers, which are cancellation points and which I/O hooks watch. */
static void read_proc(struct system_backend *self, const char *path, char text[PROC_TEXT_BYTES])
{
    long length = 0, file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = syscall(SYS_read, file, text, PROC_TEXT_BYTES - 1);
        syscall(SYS_close, file);
    }
    length = length > 0 ? length : 0;
    text[length] = '\0';
    atomic_fetch_add(&self->proc_bytes_read, (uint64_t)length);
}

static struct reading number_after(const char *text, const char *label)
{
    struct reading number = {PMTAP_E_ABSENT, 0};
    const char *digit = strstr(text, label);
    if (!digit)
        return number;
    for (digit += strlen(label); *digit >= '0' && *digit <= '9'; digit++)
        number = (struct reading){PMTAP_OK, number.value * 10 + (uint64_t)(*digit - '0')};
    return number;
}

static struct reading read_cpu_time(void)
{
    struct timespec time;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) != 0)
        return (struct reading){PMTAP_E_ABSENT, 0};
    return (struct reading){PMTAP_OK, (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec};
}

/* /proc/self/statm would give zeros once the main thread has called pthread_exit. */
static struct reading read_resident_memory(struct system_backend *self)
{
    char text[PROC_TEXT_BYTES];
    read_proc(self, PROC_ROOT "/thread-self/statm", text);
    struct reading pages = number_after(text, " ");
    return (struct reading){pages.status, pages.value * (uint64_t)getpagesize()};
}

/* Returns false if pmtap wrote meanwhile, which makes the written bytes worthless. */
static bool read_io(struct system_backend *self, struct sample *sample)
{
    const pmtap_host *host = self->host;
    const uint64_t own_written = host->own_bytes_written(host);
    char text[PROC_TEXT_BYTES];
    read_proc(self, PROC_ROOT "/self/io", text);
    sample->of[READ_BYTES] = number_after(text, "rchar: ");
    /* The file leaves out the read that fetches it. Asking for pmtap's share afterwards can only
     * make this sample too low, which a later one puts right. */
    sample->of[READ_BYTES].value -= host->own_bytes_read(host) - strlen(text);
    sample->of[WRITTEN_BYTES] = number_after(text, "wchar: ");
    sample->of[WRITTEN_BYTES].value -= own_written;
    return own_written != UINT64_MAX && own_written == host->own_bytes_written(host);
}

static struct sample take_sample(struct system_backend *self)
{
    struct sample sample = {.time_ns = self->host->now_ns()};
    sample.of[CPU_TIME] = read_cpu_time();
    sample.of[RESIDENT_MEMORY] = read_resident_memory(self);
    for (int attempt = 0; attempt < QUIET_ATTEMPTS; attempt++) {
        if (read_io(self, &sample) || sample.of[WRITTEN_BYTES].status != PMTAP_OK)
            return sample;
        sched_yield();
    }
    sample.of[WRITTEN_BYTES].status = PMTAP_E_BUSY;
    return sample;
}

/* Recording -------------------------------------------------------------------------------- */

static bool is_missing(struct reading reading)
{
    return reading.status == PMTAP_E_ABSENT;
}

static pmtap_id describe(const pmtap_host *host, const struct figure *figure, struct reading first)
{
    const pmtap_metric metric = {.size = sizeof metric,
                                 .type = PMTAP_U64,
                                 .kind = figure->kind,
                                 .scope = PMTAP_OF_PROCESS,
                                 .name = figure->name,
                                 .unit = figure->unit,
                                 .status = is_missing(first) ? first.status : PMTAP_OK,
                                 .reason = is_missing(first) ? figure->if_missing : NULL};
    return host->add_metric(host, &metric);
}

/* Counts from the baseline. A step back would be taken for a wrap, so it is held level. */
static uint64_t rising(struct system_backend *self, int figure, uint64_t value)
{
    struct reading *base = &self->baseline.of[figure];
    if (base->status != PMTAP_OK)
        *base = (struct reading){PMTAP_OK, value};
    if ((int64_t)(value - base->value) > (int64_t)self->highest[figure])
        self->highest[figure] = value - base->value;
    return self->highest[figure];
}

static void emit(struct system_backend *self, struct sample sample)
{
    const pmtap_host *host = self->host;
    pmtap_value values[FIGURES];
    uint32_t count = 0;
    for (int i = 0; i < FIGURES; i++) {
        struct reading reading = sample.of[i];
        if (is_missing(self->baseline.of[i]) || reading.status == PMTAP_E_BUSY)
            continue;
        if (is_missing(reading))
            host->log(host, PMTAP_E_GONE, "/proc can no longer be read; the figures end early");
        else if (figures[i].kind == PMTAP_METRIC_CUMULATIVE)
            reading.value = rising(self, i, reading.value);
        values[count++] = (pmtap_value){self->metrics[i], reading.status, {.u = reading.value}};
    }
    const pmtap_record record = {.size = sizeof record,
                                 .kind = PMTAP_RECORD_SAMPLE,
                                 .end_ns = sample.time_ns,
                                 .values = values,
                                 .value_count = count};
    host->emit(host, &record);
}

/* Callbacks -------------------------------------------------------------------------------- */

static int system_check(const pmtap_host *host)
{
    if (host->option_number(host, "interval") >= SHORTEST_INTERVAL_NS)
        return PMTAP_OK;
    host->reject(host, "interval", "system.interval must be at least 1ms, not",
                 host->option(host, "interval"));
    return PMTAP_E_CONFIG;
}

static void system_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct system_backend trial = {.host = host};
    const struct sample sample = take_sample(&trial);
    for (int i = 0; i < FIGURES; i++) {
        if (is_missing(sample.of[i]))
            tell(listener, figures[i].name, PMTAP_E_ABSENT, figures[i].if_missing, figures[i].cure);
        else
            tell(listener, figures[i].name, PMTAP_OK, NULL, NULL);
    }
}

static int system_open(const pmtap_host *host, void **opened)
{
    struct system_backend *self = host->reserve(host, sizeof *self);
    if (!self) {
        host->log(host, PMTAP_E_FULL, "no memory for the samples");
        return PMTAP_E_FULL;
    }
    self->host = host;
    self->interval_ns = system_check(host) == PMTAP_OK ? host->option_number(host, "interval")
                                                       : SHORTEST_INTERVAL_NS;
    *opened = self;
    return PMTAP_OK;
}

/* The first call comes after pmtap's start-up and before the application goes on. The first poll
 * would be too late for a baseline: it races with the application, or waits for a flush. */
static void system_phase(void *opened, const pmtap_phase *phase)
{
    (void)phase;
    struct system_backend *self = opened;
    if (atomic_load(&self->has_baseline))
        return;
    self->baseline = take_sample(self);
    for (int i = 0; i < FIGURES; i++)
        self->metrics[i] = describe(self->host, &figures[i], self->baseline.of[i]);
    atomic_store(&self->has_baseline, true);
}

static uint64_t system_poll(void *opened, uint64_t now_ns)
{
    struct system_backend *self = opened;
    if (!atomic_load(&self->has_baseline))
        return now_ns + SHORTEST_INTERVAL_NS;
    if (!self->sent_baseline)
        emit(self, self->baseline);
    self->sent_baseline = true;
    emit(self, take_sample(self));
    return self->interval_ns < UINT64_MAX - now_ns ? now_ns + self->interval_ns : 0;
}

static uint64_t system_bytes_read(void *opened)
{
    struct system_backend *self = opened;
    return atomic_load(&self->proc_bytes_read);
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {
        {"interval", PMTAP_OPTION_DURATION, "100ms", "Time between samples"},
        {0},
    };
    static const pmtap_backend backend = {
        .size = sizeof backend,
        .abi_major = PMTAP_ABI_MAJOR,
        .flags = PMTAP_BACKEND_AUTO | PMTAP_BACKEND_FORK_REOPEN | PMTAP_BACKEND_OWN_DESCRIPTORS,
        .name = "system",
        .version = PMTAP_VERSION,
        .options = options,
        .check = system_check,
        .diagnose = system_diagnose,
        .open = system_open,
        .phase = system_phase,
        .poll = system_poll,
        .bytes_read = system_bytes_read,
    };
    (void)host_abi_major;
    return &backend;
}
