/* Atomic access to plain fields, and futexes. Arena fields are plain so that they can be copied. */
#ifndef PMTAP_SYNC_H
#define PMTAP_SYNC_H

#include <stdbool.h>
#include <stdint.h>

#define pmtap_load(field) __atomic_load_n(field, __ATOMIC_RELAXED)
#define pmtap_store(field, value) __atomic_store_n(field, value, __ATOMIC_RELAXED)
#define pmtap_acquire(field) __atomic_load_n(field, __ATOMIC_ACQUIRE)
#define pmtap_release(field, value) __atomic_store_n(field, value, __ATOMIC_RELEASE)
#define pmtap_exchange(field, value) __atomic_exchange_n(field, value, __ATOMIC_SEQ_CST)
#define pmtap_fetch_add(field, amount) __atomic_fetch_add(field, amount, __ATOMIC_SEQ_CST)
#define pmtap_swap_if(field, expected, value) \
    __atomic_compare_exchange_n(field, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

/* Adds to a field that only this thread writes. */
#define pmtap_bump(field, amount) pmtap_release(field, pmtap_load(field) + (amount))

#define pmtap_signal_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define pmtap_likely(condition) __builtin_expect(!!(condition), 1)
#define pmtap_unlikely(condition) __builtin_expect(!!(condition), 0)

#define PMTAP_INLINE static inline __attribute__((always_inline))
#define PMTAP_APART __attribute__((noinline))
#define PMTAP_HOT __attribute__((hot, noinline))
/* Built for size, as is whatever is sure to call it, and what only that calls unless it is hot. */
#define PMTAP_COLD __attribute__((cold, noinline))
#define PMTAP_HIDDEN_DATA extern __attribute__((visibility("hidden")))
#define PMTAP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define PMTAP_NEVER UINT64_MAX

/* Sleeps while the word holds `value`, and may return early. False once the deadline, in
 * CLOCK_MONOTONIC nanoseconds, has passed. */
bool pmtap_wait(uint32_t *word, uint32_t value, uint64_t deadline_ns);
void pmtap_wake(uint32_t *word);

/* A flag that one thread raises, and that others wait for until a deadline. */
void pmtap_raise(uint32_t *flag);
void pmtap_await(uint32_t *flag, uint64_t deadline_ns);

/* A lock that gives up, because its holder may be stuck in a file system. */
bool pmtap_lock(uint32_t *lock, uint64_t timeout_ns);
void pmtap_unlock(uint32_t *lock);

/* Advances `used` by `amount` unless it would pass `limit`, and gives its old value. */
bool pmtap_take(uint32_t *used, uint32_t amount, uint32_t limit, uint32_t *first);

static inline uint64_t pmtap_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t pmtap_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t pmtap_round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

#endif
