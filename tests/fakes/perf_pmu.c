/* Preloaded, this gives any machine the PMU that a test wants. Every hardware event is opened as
 * the kernel's page-fault counter, so groups and reads are real and the counts are known.
 *
 *   FAKE_PERF_ERRNO     every open fails with this error
 *   FAKE_PERF_COUNTERS  hardware events in a group; 0: there is no PMU
 *   FAKE_PERF_FREE      a group with more hardware events than this opens, but never runs
 *   FAKE_PERF_WIDE      the raw event of this code takes two counters
 *   FAKE_PERF_OLD       inherit_thread is refused, as before Linux 5.13
 *   FAKE_PERF_CPU       hardware groups run only on this CPU, which looks like multiplexing
 *   FAKE_PERF_DEVICES   stands for sysfs's list of PMUs; that of type 100 + N serves only CPU N
 *   FAKE_PERF_RDPMC     x86: pages that allow rdpmc; each read adds (2^32 + 1000) x its place
 *   FAKE_PERF_LOG       a file that gets a line, such as "HHS", for each group that is enabled */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
/* The sanitizers call these while they start, before instrumented code can run. */
#define EARLY __attribute__((no_sanitize("address", "thread")))
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* No CPU has a counter this high, so rdpmc traps even where there is a PMU. */
enum { MOST_MEMBERS = 64, FIRST_REGISTER = 0x1000, FIRST_CORE_KIND = 100 };

/* The group that this thread opened last. */
static _Thread_local struct group {
    char members[MOST_MEMBERS + 1];
    int size, hardware, mapped, cpu;
} group;

static int setting(const char *name, int fallback)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

static long fail(int error)
{
    errno = error;
    return -1;
}

static long open_event(struct perf_event_attr attr, long tid, int leader, long flags)
{
    const bool is_hardware = attr.type != PERF_TYPE_SOFTWARE;
    const int counters = setting("FAKE_PERF_COUNTERS", 0), error = setting("FAKE_PERF_ERRNO", 0);
    if (error)
        return fail(error);
    if (attr.inherit_thread && setting("FAKE_PERF_OLD", 0))
        return fail(EINVAL);
    if (leader < 0)
        group = (struct group){.cpu = is_hardware ? setting("FAKE_PERF_CPU", -1) : -1};
    if (attr.type == PERF_TYPE_HARDWARE && attr.config >> 32)
        group.cpu = (int)(attr.config >> 32) - FIRST_CORE_KIND;
    if (is_hardware) {
        if (counters == 0 || attr.type == PERF_TYPE_HW_CACHE)
            return fail(ENOENT);
        const bool is_wide =
            attr.type == PERF_TYPE_RAW && (long)attr.config == setting("FAKE_PERF_WIDE", -1);
        group.hardware += 1 + is_wide;
        if (group.hardware > counters)
            return fail(EINVAL);
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    group.members[group.size++] = is_hardware ? 'H' : 'S';
    return NEXT(syscall)(SYS_perf_event_open, &attr, tid, group.cpu, leader, flags);
}

/* It reads six arguments however many there are, as libc's does. */
EARLY EXPORT long syscall(long sysno, ...)
{
    long word[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++)
        word[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_perf_event_open)
        return open_event(*(struct perf_event_attr *)word[0], word[1], (int)word[3], word[4]);
    if (sysno == SYS_openat && strcmp((char *)word[1], "/sys/bus/event_source/devices") == 0)
        word[1] = (long)(getenv("FAKE_PERF_DEVICES") ? getenv("FAKE_PERF_DEVICES") : "");
    return NEXT(syscall)(sysno, word[0], word[1], word[2], word[3], word[4], word[5]);
}

static void log_group(void)
{
    const char *path = getenv("FAKE_PERF_LOG");
    int log = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (log >= 0) {
        dprintf(log, "%s\n", group.members);
        close(log);
    }
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == PERF_EVENT_IOC_ENABLE) {
        log_group();
        if (group.hardware > setting("FAKE_PERF_FREE", MOST_MEMBERS))
            return 0;
    }
    return NEXT(ioctl)(fd, request, argument);
}

#ifdef __x86_64__

static _Thread_local struct perf_event_mmap_page *pages[MOST_MEMBERS];
static _Thread_local int page_count;

/* Starts below zero, as the kernel does. Every seventh read is wrong, and says so by the locks. */
static uint64_t next_value(greg_t place)
{
    static _Thread_local int64_t reads[MOST_MEMBERS], traps;
    if (++traps % 7 == 0) {
        for (int i = 0; i < page_count; i++)
            pages[i]->lock += 2;
        return 12345;
    }
    const int64_t stride = ((INT64_C(1) << 32) + 1000) * (place + 1);
    return (uint64_t)(++reads[place] * stride - 19 * stride / 2) & ((UINT64_C(1) << 48) - 1);
}

static void emulate_rdpmc(int signal_number, siginfo_t *info, void *context)
{
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)registers[REG_RIP];
    if (code[0] != 0x0f || code[1] != 0x33) {
        signal(signal_number, SIG_DFL);
        return;
    }
    const uint64_t value = next_value(registers[REG_RCX] - FIRST_REGISTER);
    registers[REG_RAX] = (greg_t)(value & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(value >> 32);
    registers[REG_RIP] += 2;
}

static void *make_page(size_t len)
{
    const struct sigaction action = {.sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    struct perf_event_mmap_page *page =
        NEXT(mmap)(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page->index = FIRST_REGISTER + 1 + (unsigned)group.mapped++;
    page->cap_user_rdpmc = page->cap_user_time = 1;
    page->pmc_width = 48;
    page->time_mult = 1;
    page->offset = INT64_C(1) << 40;
    pages[page_count++] = page;
    return page;
}

EARLY EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    __u64 id;
    if (fd >= 0 && getenv("FAKE_PERF_RDPMC") && NEXT(ioctl)(fd, PERF_EVENT_IOC_ID, &id) == 0)
        return make_page(len);
    return NEXT(mmap)(addr, len, prot, flags, fd, offset);
}

#endif
