/* Keeps perf_event descriptors out of the application's way: high-numbered, within a budget, and
 * never closed unless they are still ours. */
#include "counter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum {
    MAX_COUNTERS = 16384,
    /* Leaves the application every number that select() can use. Any higher, and the kernel's
     * table would grow, which each fork then copies. */
    PREFERRED_DESCRIPTOR = 1024
};

/* Static, so that the child of a fork can find the descriptors of every thread. Entries past
 * `high_water` are never touched and take no memory. */
static struct counter pool[MAX_COUNTERS];
static atomic_uint high_water, descriptors_claimed;

static struct counter *take_entry(void)
{
    for (unsigned i = 0; i < MAX_COUNTERS; i++) {
        /* Pairs with the store in close_counter, which hands the entry on. */
        if (atomic_load(&pool[i].is_taken) || atomic_exchange(&pool[i].is_taken, true))
            continue;
        unsigned seen = atomic_load(&high_water);
        while (seen <= i && !atomic_compare_exchange_weak(&high_water, &seen, i + 1))
            continue;
        return &pool[i];
    }
    return NULL;
}

unsigned pmtap_cpu_descriptor_budget(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    return limit.rlim_cur / 2 < MAX_COUNTERS ? (unsigned)(limit.rlim_cur / 2) : MAX_COUNTERS;
}

static bool claim_descriptors(unsigned count, unsigned budget)
{
    unsigned claimed = atomic_load(&descriptors_claimed);
    do {
        if (claimed + count > budget)
            return false;
    } while (!atomic_compare_exchange_weak(&descriptors_claimed, &claimed, claimed + count));
    return true;
}

/* libc's close is a cancellation point. */
static void close_descriptor(int descriptor)
{
    direct_syscall(SYS_close, descriptor, NULL, 0);
}

static uint64_t event_id(int descriptor)
{
    uint64_t id = 0;
    return direct_syscall(SYS_ioctl, descriptor, (void *)PERF_EVENT_IOC_ID, (long)&id) == 0 ? id
                                                                                            : 0;
}

bool pmtap_cpu_is_ours(const struct counter *counter)
{
    const uint64_t id = atomic_load(&counter->id);
    return id && counter->descriptor >= 0 && event_id(counter->descriptor) == id;
}

static int open_event(const struct event_code *code, struct target target, int leader)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = code->type,
        .config = code->config,
        .config1 = code->config1 | (needs_pmu(code) ? USER_READ_CONFIG1 : 0),
        .config2 = code->config2,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
                       PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0, /* A member that joins a running group may never start. */
        .exclude_user = !code->in_user,
        .exclude_kernel = !code->in_kernel,
        .exclude_hv = !code->in_hypervisor,
        .inherit = target.heirs != NO_HEIRS,
    };
#ifdef PERF_ATTR_SIZE_VER7 /* the headers of Linux 5.13 */
    attr.inherit_thread = target.heirs == NEW_THREADS;
#else
    if (target.heirs == NEW_THREADS) {
        errno = EINVAL;
        return -1;
    }
#endif
    return (int)syscall(SYS_perf_event_open, &attr, target.tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Takes over what open_event returned. */
static int make_counter(int low, int lowest, struct counter **out)
{
    if (low < 0)
        return errno;
    int high = fcntl(low, F_DUPFD_CLOEXEC, lowest);
    close_descriptor(low);
    if (high < 0)
        return EMFILE;
    uint64_t id = event_id(high);
    struct counter *counter = id ? take_entry() : NULL;
    if (!counter) {
        close_descriptor(high);
        return id ? EMFILE : ENOSYS;
    }
    counter->descriptor = high;
    counter->page = NULL;
    counter->latest = (struct counter_times){0, 0};
    counter->paused_count = 0;
    atomic_store(&counter->id, id);
    *out = counter;
    return 0;
}

int pmtap_cpu_open_group(const struct event_code *codes, unsigned count, struct target target,
                         struct counter **members)
{
    const unsigned budget = pmtap_cpu_descriptor_budget();
    const int lowest = budget < PREFERRED_DESCRIPTOR ? (int)budget : PREFERRED_DESCRIPTOR;
    /* One more for the low number that each event has at first. */
    if (!claim_descriptors(count + 1, budget))
        return EMFILE;
    unsigned opened = 0;
    int error = 0;
    while (opened < count && !error) {
        int leader = opened ? members[0]->descriptor : -1;
        error = make_counter(open_event(&codes[opened], target, leader), lowest, &members[opened]);
        opened += !error;
    }
    if (!error && opened && !target.is_paused &&
        ioctl(members[0]->descriptor, PERF_EVENT_IOC_ENABLE, 0) != 0)
        error = errno;
    atomic_fetch_sub(&descriptors_claimed, count + 1 - opened);
    if (error)
        pmtap_cpu_close_counters(members, opened);
    return error;
}

static bool control(const struct counter *leader, unsigned long request)
{
    return pmtap_cpu_is_ours(leader) &&
           direct_syscall(SYS_ioctl, leader->descriptor, (void *)request, 0) == 0;
}

bool pmtap_cpu_pause_group(struct counter *const *members, unsigned count)
{
    uint64_t words[WORD_FIRST_COUNT + 2 * MAX_EVENTS] = {0};
    if (!control(members[0], PERF_EVENT_IOC_DISABLE) || !read_group(members[0], count, words))
        return false;
    keep_times_rising(members[0], words);
    for (unsigned i = 0; i < count; i++)
        members[i]->paused_count = words[group_words(i)];
    return true;
}

void pmtap_cpu_resume_group(const struct counter *leader)
{
    control(leader, PERF_EVENT_IOC_ENABLE);
}

long pmtap_cpu_read_again(const struct counter *leader, uint64_t *words, long bytes)
{
    enum { ATTEMPTS = 10000, PAUSE_NS = 20000 };
    long got = -ECHILD;
    for (int attempt = 0; attempt < ATTEMPTS && got == -ECHILD; attempt++) {
        direct_syscall(SYS_nanosleep, (long)&(struct timespec){0, PAUSE_NS}, NULL, 0);
        got = direct_syscall(SYS_read, leader->descriptor, words, bytes);
    }
    return got;
}

static void unmap_page(struct counter *counter)
{
    if (counter->page)
        munmap((void *)counter->page, (size_t)getpagesize());
    counter->page = NULL;
}

void pmtap_cpu_map_group(struct counter **members, unsigned count)
{
    for (unsigned i = 0; HAS_USER_READS && i < count; i++) {
        /* Fails once the locked memory for perf pages is spent. */
        void *page =
            mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, members[i]->descriptor, 0);
        members[i]->page = page == MAP_FAILED ? NULL : page;
        if (!members[i]->page || !allows_user_reads(members[i]->page)) {
            for (unsigned mapped = 0; mapped <= i; mapped++)
                unmap_page(members[mapped]);
            return;
        }
    }
}

static void close_counter(struct counter *counter)
{
    if (pmtap_cpu_is_ours(counter))
        close_descriptor(counter->descriptor);
    atomic_store(&counter->id, 0);
    atomic_store(&counter->is_taken, false);
}

void pmtap_cpu_close_counters(struct counter **counters, unsigned count)
{
    /* The leader goes last, or the kernel would first make each member a group of its own. */
    for (unsigned i = count; i-- > 0;) {
        unmap_page(counters[i]);
        close_counter(counters[i]);
    }
    atomic_fetch_sub(&descriptors_claimed, count);
}

void pmtap_cpu_disown(struct counter *leader, long bytes_read)
{
    /* The leader is still ours if only another member was closed. */
    if (pmtap_cpu_is_ours(leader))
        close_descriptor(leader->descriptor);
    else if (bytes_read > 0)
        lseek(leader->descriptor, -bytes_read, SEEK_CUR);
    leader->descriptor = -1;
}

void pmtap_cpu_close_inherited(void)
{
    for (unsigned i = atomic_exchange(&high_water, 0); i-- > 0;) {
        close_counter(&pool[i]);
        atomic_store(&pool[i].bytes_read, 0);
    }
    atomic_store(&descriptors_claimed, 0);
}

uint64_t pmtap_cpu_bytes_read(void)
{
    uint64_t sum = 0;
    for (unsigned i = atomic_load(&high_water); i-- > 0;)
        sum += atomic_load_explicit(&pool[i].bytes_read, memory_order_relaxed);
    return sum;
}
