/* Reads a counter without a system call, through the page that the kernel keeps for it. The
 * includer provides read_register and read_clock; machine.h has the real ones. */
#ifndef PMTAP_CPU_USER_READ_H
#define PMTAP_CPU_USER_READ_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef const volatile struct perf_event_mmap_page counter_page;

struct counter_times {
    uint64_t enabled, running;
};

/* Without the clock the page's times are stale, and multiplexing would go unnoticed. */
static inline bool allows_user_reads(counter_page *page)
{
    return page->cap_user_rdpmc && page->cap_user_time;
}

static inline uint64_t sign_extend(uint64_t value, unsigned width)
{
    unsigned unused = (64 - width) & 63;
    return (uint64_t)((int64_t)(value << unused) >> unused);
}

static inline uint64_t ns_since_update(counter_page *page)
{
    uint64_t ticks = read_clock(), factor = page->time_mult;
    unsigned shift = page->time_shift;
    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    /* In two parts, because ticks * factor overflows. */
    uint64_t whole = ticks >> shift, rest = ticks - (whole << shift);
    return page->time_offset + whole * factor + (rest * factor >> shift);
}

/* Fails if the counter is not in a register that we may read. `times` may be null. */
static inline bool read_page(counter_page *page, uint64_t *count, struct counter_times *times)
{
    uint32_t sequence;
    do {
        /* The kernel writes the page only on this thread's CPU, so compiler barriers suffice. */
        sequence = page->lock;
        atomic_signal_fence(memory_order_seq_cst);
        uint32_t index = page->index;
        if (index == 0 || !allows_user_reads(page))
            return false;
        *count = (uint64_t)page->offset + sign_extend(read_register(index - 1), page->pmc_width);
        if (times) {
            uint64_t since = ns_since_update(page);
            times->enabled = page->time_enabled + since;
            times->running = page->time_running + since;
        }
        atomic_signal_fence(memory_order_seq_cst);
    } while (page->lock != sequence);
    return true;
}

#endif
