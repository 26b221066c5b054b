/* Keeps pmtap's arithmetic from the application's floating-point unit: its traps, its rounding and
 * its flags. <fenv.h> would need libm. A thread that starts in between inherits the plain state. */
#ifndef PMTAP_FLOATS_H
#define PMTAP_FLOATS_H

#include "sync.h"

#if defined(__x86_64__)

PMTAP_INLINE uint64_t pmtap_floats_state(void)
{
    return __builtin_ia32_stmxcsr();
}

PMTAP_INLINE void pmtap_floats_set(uint64_t state)
{
    __builtin_ia32_ldmxcsr((uint32_t)state);
}

enum { PMTAP_FLOATS_PLAIN = 0x1f80, PMTAP_FLOATS_FLAGS = 0x3f };

#elif defined(__aarch64__)

PMTAP_INLINE uint64_t pmtap_floats_state(void)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
    return control << 32 | status;
}

PMTAP_INLINE void pmtap_floats_set(uint64_t state)
{
    uint64_t control = state >> 32, status = (uint32_t)state;
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(control), "r"(status) : "memory");
}

enum { PMTAP_FLOATS_PLAIN = 0, PMTAP_FLOATS_FLAGS = 0x9f };

#else

PMTAP_INLINE uint64_t pmtap_floats_state(void)
{
    return 0;
}

PMTAP_INLINE void pmtap_floats_set(uint64_t state)
{
    (void)state;
}

enum { PMTAP_FLOATS_PLAIN = 0, PMTAP_FLOATS_FLAGS = 0 };

#endif

/* Setting the state is slow, and most programs need neither change. */
PMTAP_INLINE uint64_t pmtap_floats_borrow(void)
{
    uint64_t state = pmtap_floats_state();
    if (pmtap_unlikely((state & ~(uint64_t)PMTAP_FLOATS_FLAGS) != PMTAP_FLOATS_PLAIN))
        pmtap_floats_set(PMTAP_FLOATS_PLAIN);
    return state;
}

PMTAP_INLINE void pmtap_floats_return(uint64_t state)
{
    if (pmtap_unlikely(pmtap_floats_state() != state))
        pmtap_floats_set(state);
}

#endif
