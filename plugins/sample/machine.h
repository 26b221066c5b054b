/* The registers that a sample brings, and libunwind's numbers for them. */
#ifndef PMTAP_SAMPLE_MACHINE_H
#define PMTAP_SAMPLE_MACHINE_H

#include <asm/perf_regs.h>
#include <libunwind.h>

#if defined(__x86_64__)
#define UNWINDER_LIBRARY "libunwind-x86_64.so.8"
#define REGISTER_MASK UINT64_C(0xff01ff) /* without the flags and segments */
enum { REGISTER_COUNT = 17, REGISTER_SP = PERF_REG_X86_SP, REGISTER_IP = PERF_REG_X86_IP };
enum { REGISTER_FRAME = PERF_REG_X86_BP };

static inline unsigned register_place(unw_regnum_t number)
{
    static const uint8_t places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    return places[number];
}
#elif defined(__aarch64__)
#define UNWINDER_LIBRARY "libunwind-aarch64.so.8"
#define REGISTER_MASK UINT64_C(0x1ffffffff)
enum { REGISTER_COUNT = 33, REGISTER_SP = PERF_REG_ARM64_SP, REGISTER_IP = PERF_REG_ARM64_PC };
enum { REGISTER_FRAME = PERF_REG_ARM64_X29 };

static inline unsigned register_place(unw_regnum_t number)
{
    return (unsigned)number;
}
#endif

#endif
