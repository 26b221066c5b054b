/* Open perf_event descriptors. Everything here is async-signal-safe. */
#ifndef PMTAP_CPU_COUNTER_H
#define PMTAP_CPU_COUNTER_H

#include "events.h"
#include "machine.h"
#include "user_read.h"

/* What read() gives for a group: three words, then a count and an id for each member. */
enum { WORD_MEMBERS, WORD_ENABLED, WORD_RUNNING, WORD_FIRST_COUNT, WORD_LEADER_ID };

static inline unsigned group_words(unsigned members)
{
    return WORD_FIRST_COUNT + 2 * members;
}

/* A cache line each, since its thread writes to it at every read. */
struct counter {
    _Alignas(64) atomic_bool is_taken;
    int descriptor;              /* -1 once the application has closed it */
    _Atomic uint64_t id;         /* the kernel's, by which we know the descriptor; 0 if closed */
    _Atomic uint64_t bytes_read; /* by all that have used this entry */
    counter_page *page;          /* null without user-space reads */
    struct counter_times latest;
    uint64_t read_ticks; /* just before the last read() */
    uint64_t paused_count;
};

/* Whom a group counts besides its thread: those that the thread starts, and that they start. */
enum heirs { NO_HEIRS, NEW_THREADS, NEW_THREADS_AND_PROCESSES };

/* All zero for the calling thread alone, from now on. */
struct target {
    pid_t tid;
    enum heirs heirs;
    bool is_paused;
};

/* Half of the descriptor limit. */
unsigned pmtap_cpu_descriptor_budget(void);

/* Returns 0, or an errno value and leaves nothing open. */
int pmtap_cpu_open_group(const struct event_code *codes, unsigned count, struct target target,
                         struct counter **members);
void pmtap_cpu_close_counters(struct counter **counters, unsigned count);

/* A paused group needs no read: its counts are in paused_count, and its times in the leader's
 * `latest`. Pausing fails, and so does the read after resuming, if the descriptor has been lost. */
bool pmtap_cpu_pause_group(struct counter *const *members, unsigned count);
void pmtap_cpu_resume_group(const struct counter *leader);

/* Sets the page of every member, or of none. */
void pmtap_cpu_map_group(struct counter **members, unsigned count);

/* Asks the kernel whether the descriptor is still this counter's. */
bool pmtap_cpu_is_ours(const struct counter *counter);

/* Gives up a descriptor that has turned out to be no longer ours. */
void pmtap_cpu_disown(struct counter *leader, long bytes_read);

/* The kernel refuses to read a group while one of its heirs is ending. Returns as read() does. */
long pmtap_cpu_read_again(const struct counter *leader, uint64_t *words, long bytes);

/* In the child of a fork: the descriptors count the parent's threads, and the pages are gone. */
void pmtap_cpu_close_inherited(void);

uint64_t pmtap_cpu_bytes_read(void);

/* The application may close our descriptor and get its number back for a pipe, where a read would
 * block or take its data. Asking first costs a system call, so it is left out if the last read was
 * too recent for the application to have opened its way up to that number. */
static inline bool is_safe_to_read(struct counter *leader)
{
    if (leader->descriptor < 0)
        return false;
    if (!HAS_USER_READS)
        return pmtap_cpu_is_ours(leader);
    const uint64_t now = read_clock(), since = now - leader->read_ticks;
    leader->read_ticks = now;
    return since < ticks_to_open((unsigned)leader->descriptor) || pmtap_cpu_is_ours(leader);
}

/* Only the counter's thread calls this, so it needs no locked instruction. */
static inline void add_bytes_read(struct counter *leader, long bytes)
{
    uint64_t before = atomic_load_explicit(&leader->bytes_read, memory_order_relaxed);
    atomic_store_explicit(&leader->bytes_read, before + (uint64_t)bytes, memory_order_relaxed);
}

/* An extrapolated time can be ahead of the kernel's next one, and a step back would wrap. */
static inline void keep_times_rising(struct counter *leader, uint64_t *words)
{
    if (words[WORD_ENABLED] < leader->latest.enabled)
        words[WORD_ENABLED] = leader->latest.enabled;
    if (words[WORD_RUNNING] < leader->latest.running)
        words[WORD_RUNNING] = leader->latest.running;
    leader->latest = (struct counter_times){words[WORD_ENABLED], words[WORD_RUNNING]};
}

/* Fills group_words(count) words. */
static inline bool read_group(struct counter *leader, unsigned count, uint64_t *words)
{
    const long expected = (long)(group_words(count) * sizeof *words);
    /* Ahead of the kernel's own count, so that no sample takes these bytes for the program's. */
    add_bytes_read(leader, expected);
    long got =
        is_safe_to_read(leader) ? direct_syscall(SYS_read, leader->descriptor, words, expected) : 0;
    if (__builtin_expect(got == -ECHILD, 0))
        got = pmtap_cpu_read_again(leader, words, expected);
    const uint64_t id = atomic_load_explicit(&leader->id, memory_order_relaxed);
    if (__builtin_expect(got == expected && words[WORD_LEADER_ID] == id, 1))
        return true;
    add_bytes_read(leader, (got > 0 ? got : 0) - expected);
    pmtap_cpu_disown(leader, got);
    return false;
}

#endif
