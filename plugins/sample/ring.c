#include "ring.h"

#include "error_text.h"
#include "machine.h"
#include "small_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLE_OVERHEAD = 512, RING_SAMPLES = 15, FEWEST_SAMPLES = 3 };

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static size_t size_for(const struct sampling *sampling, size_t samples)
{
    size_t size = page_size();
    while (size < samples * (sampling->stack_bytes + SAMPLE_OVERHEAD))
        size *= 2;
    return size;
}

static int open_event(const struct sampling *sampling, pid_t tid)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = sampling->period_ns,
                                    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
                                                   PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = REGISTER_MASK,
                                    .sample_stack_user = sampling->stack_bytes,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .mmap = 1,
                                    .task = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The mapping keeps the event alive. It ends with exec, and a forked child does not get it. */
int ring_open(struct ring *ring, const struct sampling *sampling, pid_t tid)
{
    const int event = open_event(sampling, tid);
    if (event < 0)
        return errno;
    int error = ENOBUFS;
    for (size_t size = size_for(sampling, RING_SAMPLES);
         error == ENOBUFS && size >= size_for(sampling, FEWEST_SAMPLES); size /= 2) {
        void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        error = memory != MAP_FAILED ? 0 : errno == EPERM ? ENOBUFS : errno;
        if (!error)
            *ring = (struct ring){.page = memory, .size = size};
    }
    small_file_close(event);
    return error;
}

void ring_close(struct ring *ring)
{
    if (ring->page)
        munmap(ring->page, page_size() + ring->size);
    *ring = (struct ring){0};
}

void ring_explain(int error, struct problem *problem)
{
    if (error == ENOBUFS)
        problem_set(problem, PMTAP_E_FULL,
                    "raise kernel.perf_event_mlock_kb or `ulimit -l`, or lower sample.stack_size",
                    "there is too little locked memory for a thread's ring");
    else if (error == EACCES || error == EPERM)
        problem_set(problem, PMTAP_E_DENIED,
                    "set kernel.perf_event_paranoid to 2 or less; in a container, allow "
                    "perf_event_open",
                    "perf_event is not permitted");
    else if (error == ENOSYS || error == ENOENT || error == EINVAL || error == EOPNOTSUPP)
        problem_set(problem, PMTAP_E_UNSUPPORTED,
                    "use a kernel with CONFIG_PERF_EVENTS; in a container, allow perf_event_open",
                    "this system has no perf_event that samples stacks (%s)", error_text(error));
    else
        problem_set(problem, PMTAP_E_FAILED, NULL, "perf_event failed (%s)", error_text(error));
}

void ring_catch_up(struct ring *ring)
{
    /* Pairs with the kernel's barrier between a record and the head. */
    if (ring->page)
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Records are aligned to eight bytes, so neither a header nor a word wraps. */
static const void *at(const struct ring *ring, uint64_t position)
{
    return (const char *)ring->page + ring->page->data_offset + (position & (ring->size - 1));
}

uint64_t ring_next_time(const struct ring *ring)
{
    const struct perf_event_header *header = at(ring, ring->tail);
    const size_t offset =
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(uint64_t);
    return *(const uint64_t *)at(ring, ring->tail + offset);
}

const struct perf_event_header *ring_peek(const struct ring *ring)
{
    static _Alignas(uint64_t) char joined[UINT16_MAX];
    const struct perf_event_header *header = at(ring, ring->tail);
    const size_t before_end = ring->size - (ring->tail & (ring->size - 1));
    if (header->size <= before_end)
        return header;
    memcpy(joined, header, before_end);
    memcpy(joined + before_end, at(ring, 0), header->size - before_end);
    return (const void *)joined;
}

void ring_pop(struct ring *ring)
{
    ring->tail += ((const struct perf_event_header *)at(ring, ring->tail))->size;
    /* Pairs with the kernel's read of the tail: the record is no longer in use. */
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}

struct sample ring_sample(const struct perf_event_header *record)
{
    const uint64_t *words = (const void *)(record + 1);
    struct sample sample = {.time_ns = *words++};
    if (*words++ != PERF_SAMPLE_REGS_ABI_64)
        return sample;
    sample.registers = words;
    words += REGISTER_COUNT;
    const uint64_t room = *words++;
    sample.stack = (const uint8_t *)words;
    sample.stack_size = room ? words[room / sizeof *words] : 0;
    return sample;
}
