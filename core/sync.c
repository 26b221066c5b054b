#include "sync.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "clock.h"

enum { UNLOCKED, LOCKED, CONTENDED };

bool pmtap_wait(uint32_t *word, uint32_t value, uint64_t deadline_ns)
{
    if (pmtap_now_ns() >= deadline_ns)
        return false;
    struct timespec deadline = {(time_t)(deadline_ns / PMTAP_SECOND),
                                (long)(deadline_ns % PMTAP_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value,
            deadline_ns == PMTAP_NEVER ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    return true;
}

void pmtap_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void pmtap_raise(uint32_t *flag)
{
    pmtap_release(flag, true);
    pmtap_wake(flag);
}

void pmtap_await(uint32_t *flag, uint64_t deadline_ns)
{
    while (!pmtap_acquire(flag) && pmtap_wait(flag, false, deadline_ns))
        continue;
}

bool pmtap_lock(uint32_t *lock, uint64_t timeout_ns)
{
    uint32_t expected = UNLOCKED;
    if (pmtap_swap_if(lock, &expected, LOCKED))
        return true;
    uint64_t deadline_ns = pmtap_now_ns() + timeout_ns;
    while (pmtap_exchange(lock, CONTENDED) != UNLOCKED) {
        if (!pmtap_wait(lock, CONTENDED, deadline_ns))
            return false;
    }
    return true;
}

void pmtap_unlock(uint32_t *lock)
{
    if (pmtap_exchange(lock, UNLOCKED) == CONTENDED)
        pmtap_wake(lock);
}

bool pmtap_take(uint32_t *used, uint32_t amount, uint32_t limit, uint32_t *first)
{
    *first = pmtap_load(used);
    do {
        if ((uint64_t)*first + amount > limit)
            return false;
    } while (!pmtap_swap_if(used, first, *first + amount));
    return true;
}
