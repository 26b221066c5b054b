#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TABLE_SIZE = 32768, PAST_SELECT = 1024, MOST_WORDS = 512, SYSCALL_ARGUMENTS = 6 };
enum { WORD_MEMBERS, WORD_ENABLED, WORD_RUNNING, WORD_FIRST_COUNT };

/* By descriptor. Entries that are never used take no memory. */
static struct counter {
    _Alignas(64) _Atomic uint64_t id; /* the kernel's; 0: not one of PAPI's counters */
    _Atomic uint64_t bytes_read;
    struct group_times times;
    bool has_times;
} counters[TABLE_SIZE];
static atomic_int table_end;

static bool keeps_pinned;
static struct opened opened;

void pmtap_papi_watch_opens(bool is_trial)
{
    keeps_pinned = is_trial;
    opened = (struct opened){0};
}

struct opened pmtap_papi_opened(void)
{
    return opened;
}

static struct counter *counter_of(int descriptor)
{
    bool is_known = descriptor >= 0 && descriptor < atomic_load(&table_end) &&
                    atomic_load(&counters[descriptor].id);
    return is_known ? &counters[descriptor] : NULL;
}

/* The C library's close and read are cancellation points. */
static int close_directly(int descriptor)
{
    return (int)syscall(SYS_close, descriptor);
}

static uint64_t event_id(int descriptor)
{
    uint64_t id = 0;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

/* Whether the program has closed a counter, and may have a file of its own under that number. */
static bool is_lost(int descriptor)
{
    const struct counter *counter = counter_of(descriptor);
    if (!counter || event_id(descriptor) == atomic_load(&counter->id))
        return false;
    errno = EBADF;
    return true;
}

/* The program keeps half of its limit. A lost counter's number is not used again, since PAPI still
 * holds it. */
static int move_up(int low)
{
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t half = limit.rlim_cur / 2;
    int lowest = half < PAST_SELECT ? (int)half : PAST_SELECT;
    int high = fcntl(low, F_DUPFD_CLOEXEC, lowest);
    while (counter_of(high)) {
        close_directly(high);
        high = fcntl(low, F_DUPFD_CLOEXEC, high + 1);
    }
    close_directly(low);
    if (high >= 0 && high < TABLE_SIZE && (rlim_t)(high - lowest) < half)
        return high;
    if (high >= 0)
        close_directly(high);
    errno = EMFILE;
    return -1;
}

/* In user mode, which is PAPI's default, these would always read 0. */
static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* PAPI's struct may be longer than ours, so it is changed in place and put back. */
static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int leader, long flags)
{
    struct perf_event_attr asked;
    memcpy(&asked, attr, PERF_ATTR_SIZE_VER0);
    bool has_times = attr->read_format == PERF_FORMAT_GROUP;
    if (has_times)
        attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr->pinned &= keeps_pinned;
    attr->exclude_kernel &= !happens_in_kernel(attr);
    int low =
        (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
    memcpy(attr, &asked, PERF_ATTR_SIZE_VER0);
    int descriptor = low < 0 ? low : move_up(low);
    opened.error = descriptor < 0 ? errno : 0;
    if (descriptor < 0)
        return -1;
    struct counter *counter = &counters[descriptor];
    counter->has_times = has_times;
    atomic_store(&counter->id, event_id(descriptor));
    if (atomic_load(&table_end) <= descriptor)
        atomic_store(&table_end, descriptor + 1);
    if (has_times)
        opened.times = &counter->times;
    return descriptor;
}

/* Like the C library's, it takes six arguments however many were passed. */
__attribute__((no_sanitize("address"))) long pmtap_papi_syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[SYSCALL_ARGUMENTS - 1];
    for (int i = 0; i < SYSCALL_ARGUMENTS - 1; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open)
        return open_event(first, (pid_t)rest[0], (int)rest[1], (int)rest[2], rest[3]);
    return syscall(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

/* Keeps the times, which PAPI did not ask for, and hands it the rest. */
static ssize_t read_group(int descriptor, struct counter *counter, uint64_t *buffer, size_t size)
{
    uint64_t words[MOST_WORDS];
    ssize_t length = syscall(SYS_read, descriptor, words, sizeof words);
    if (length <= 0)
        return length;
    atomic_fetch_add_explicit(&counter->bytes_read, (uint64_t)length, memory_order_relaxed);
    size_t kept = (size_t)length - sizeof counter->times;
    if (kept > size) {
        errno = ENOSPC;
        return -1;
    }
    counter->times = (struct group_times){words[WORD_ENABLED], words[WORD_RUNNING]};
    buffer[0] = words[WORD_MEMBERS];
    memcpy(&buffer[1], &words[WORD_FIRST_COUNT], kept - sizeof *buffer);
    return (ssize_t)kept;
}

ssize_t pmtap_papi_read(int descriptor, void *buffer, size_t size)
{
    struct counter *counter = counter_of(descriptor);
    if (is_lost(descriptor))
        return -1;
    if (counter && counter->has_times)
        return read_group(descriptor, counter, buffer, size);
    return syscall(SYS_read, descriptor, buffer, size);
}

int pmtap_papi_ioctl(int descriptor, unsigned long request, ...)
{
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    return is_lost(descriptor) ? -1 : ioctl(descriptor, request, argument);
}

int pmtap_papi_close(int descriptor)
{
    struct counter *counter = counter_of(descriptor);
    bool is_open = !is_lost(descriptor);
    if (counter)
        atomic_store(&counter->id, 0);
    return is_open ? close_directly(descriptor) : 0;
}

void pmtap_papi_close_inherited(void)
{
    for (int descriptor = atomic_load(&table_end); descriptor-- > 0;) {
        if (counter_of(descriptor))
            pmtap_papi_close(descriptor);
        if (atomic_load(&counters[descriptor].bytes_read))
            atomic_store(&counters[descriptor].bytes_read, 0);
    }
}

uint64_t pmtap_papi_bytes_read(void)
{
    uint64_t sum = 0;
    for (int descriptor = atomic_load(&table_end); descriptor-- > 0;)
        sum += atomic_load_explicit(&counters[descriptor].bytes_read, memory_order_relaxed);
    return sum;
}
