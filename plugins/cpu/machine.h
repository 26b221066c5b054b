/* The instructions that read counters, clocks and descriptors on each architecture. */
#ifndef PMTAP_CPU_MACHINE_H
#define PMTAP_CPU_MACHINE_H

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* direct_syscall returns a negated errno value on failure. Unlike libc's wrappers it is no
 * cancellation point, is hidden from I/O hooks, and takes no page fault to bind a symbol.
 *
 * ticks_to_open is about 0.1 us of read_clock for each descriptor: less than any open takes. */

#if defined(__x86_64__)

enum { HAS_USER_READS = 1, USER_READ_CONFIG1 = 0 };

static inline long direct_syscall(long number, long a, void *b, long c)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t read_register(uint32_t index)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}

static inline uint64_t read_clock(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t ticks_to_open(uint64_t descriptors)
{
    return 256 * descriptors;
}

#elif defined(__aarch64__)

/* Bit 1 of config1 asks the PMU driver for access from user space. */
enum { HAS_USER_READS = 1, USER_READ_CONFIG1 = 2 };

static inline long direct_syscall(long number, long a, void *b, long c)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x2 __asm__("x2") = c;
    register void *x1 __asm__("x1") = b;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

#define REGISTER_CASE(index, name)                       \
    case index:                                          \
        __asm__ volatile("mrs %0, " name : "=r"(value)); \
        break;
#define EVENT_CASE(index) REGISTER_CASE(index, "pmevcntr" #index "_el0")
#define FIVE_EVENT_CASES(a, b, c, d, e) \
    EVENT_CASE(a) EVENT_CASE(b) EVENT_CASE(c) EVENT_CASE(d) EVENT_CASE(e)

/* The register is part of the instruction, so each needs its own. */
static inline uint64_t read_register(uint32_t index)
{
    uint64_t value = 0;
    switch (index) {
        FIVE_EVENT_CASES(0, 1, 2, 3, 4)
        FIVE_EVENT_CASES(5, 6, 7, 8, 9)
        FIVE_EVENT_CASES(10, 11, 12, 13, 14)
        FIVE_EVENT_CASES(15, 16, 17, 18, 19)
        FIVE_EVENT_CASES(20, 21, 22, 23, 24)
        FIVE_EVENT_CASES(25, 26, 27, 28, 29)
        EVENT_CASE(30)
        REGISTER_CASE(31, "pmccntr_el0")
        REGISTER_CASE(32, "s3_3_c9_c4_0") /* pmicntr_el0, which older assemblers do not know */
    }
    return value;
}

static inline uint64_t read_clock(void)
{
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline uint64_t ticks_to_open(uint64_t descriptors)
{
    uint64_t per_second;
    __asm__("mrs %0, cntfrq_el0" : "=r"(per_second));
    return per_second * descriptors >> 23;
}

#else

enum { HAS_USER_READS = 0, USER_READ_CONFIG1 = 0 };

static inline long direct_syscall(long number, long a, void *b, long c)
{
    const long result = syscall(number, a, b, c);
    return result < 0 ? -errno : result;
}

static inline uint64_t read_register(uint32_t index)
{
    (void)index;
    __builtin_trap();
}

static inline uint64_t read_clock(void)
{
    __builtin_trap();
}

static inline uint64_t ticks_to_open(uint64_t descriptors)
{
    (void)descriptors;
    return 0;
}

#endif
#endif
