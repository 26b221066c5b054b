/* Loads are means over windows that all threads have in common, so those of threads that take turns
 * never add up to more than one CPU. A window lasts as long as all before it, which keeps a long
 * run's record short, or until the threads or their bindings change. */
#include "watch.h"

#include "ledger.h"
#include "proc.h"
#include "tasks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { WATCHED_LIMIT = 4096, GREETING_LIMIT = 1024 };
enum { BUSY_LOAD = 25, NOTABLE_LOAD_CHANGE = 10, SHORTEST_WINDOW_NS = 8000000 };
enum { VACANT, FILLING, FILLED };

struct sighting {
    bool is_alive;
    struct cpu_mask cpus;
    struct usage usage;
};

struct watched {
    uint32_t tid;
    bool is_wanted, is_pmtaps;
    struct sighting found, known; /* by this look, and by the one before */
    struct usage before_window;
    bool is_recorded, has_moved;
    unsigned recorded_load;
};

/* Static, because pages that no thread needs then cost nothing. */
static struct {
    struct ledger ledger;
    uint64_t begin_ns, window_ns, look_ns;
    size_t count, next;
    struct watched threads[WATCHED_LIMIT];
} watch;

static struct greeting {
    uint32_t tid;
    struct cpu_mask cpus;
} greetings[GREETING_LIMIT];
static _Atomic uint8_t greeting_states[GREETING_LIMIT];

void watch_greet(uint32_t tid)
{
    for (size_t i = 0; i < GREETING_LIMIT; i++) {
        if (!atomic_compare_exchange_strong(&greeting_states[i], &(uint8_t){VACANT}, FILLING))
            continue;
        greetings[i].tid = tid;
        greeting_states[i] = task_binding(tid, &greetings[i].cpus) ? FILLED : VACANT;
        return;
    }
}

/* The kernel lists threads in the same order each time, so the search starts after the last one. */
static struct watched *find_or_add(uint32_t tid)
{
    for (size_t i = 0; i < watch.count; i++) {
        struct watched *thread = &watch.threads[watch.next++ % watch.count];
        if (thread->tid == tid)
            return thread;
    }
    if (watch.count == WATCHED_LIMIT) {
        watch.ledger.host->log(watch.ledger.host, PMTAP_E_FULL, "only 4096 threads are followed");
        return NULL;
    }
    watch.threads[watch.count] = (struct watched){.tid = tid};
    return &watch.threads[watch.count++];
}

static void sight(uint32_t tid)
{
    struct cpu_mask cpus;
    struct watched *thread = task_binding(tid, &cpus) ? find_or_add(tid) : NULL;
    if (!thread)
        return;
    thread->found.is_alive = true;
    thread->found.cpus = cpus;
    if (!thread->is_pmtaps)
        task_usage(tid, &thread->found.usage);
}

static void sight_by_name(void *unused, const char *name)
{
    (void)unused;
    sight((uint32_t)strtoul(name, NULL, 10));
}

static void take_greetings(void)
{
    for (size_t i = 0; i < GREETING_LIMIT; i++) {
        if (greeting_states[i] != FILLED)
            continue;
        struct watched *thread = find_or_add(greetings[i].tid);
        if (thread && !thread->is_wanted) {
            thread->is_wanted = true;
            thread->found.cpus = greetings[i].cpus;
        }
        greeting_states[i] = VACANT;
    }
}

/* Only the look that is under way has seen it. */
static bool is_new(const struct watched *thread)
{
    return !cpu_mask_count(&thread->known.cpus);
}

/* A program with a thread for each task must leave room for the threads that last. */
static bool is_dispensable(const struct watched *thread)
{
    return !thread->found.is_alive && !thread->is_recorded &&
           (!thread->is_wanted || ledger_is_half_spent(&watch.ledger));
}

static void notice_if_busy(struct watched *thread, uint64_t ns)
{
    if (thread->is_wanted || thread->is_pmtaps || !thread->found.is_alive ||
        load_between(thread->known.usage, thread->found.usage,
                     ns > SHORTEST_WINDOW_NS ? ns : SHORTEST_WINDOW_NS) < BUSY_LOAD)
        return;
    thread->is_pmtaps = task_is_pmtaps(thread->tid);
    thread->is_wanted = !thread->is_pmtaps;
}

static void record(struct watched *thread, unsigned load)
{
    const bool needs_cpus = !thread->is_recorded || thread->has_moved;
    if (!thread->is_wanted || is_new(thread) || is_dispensable(thread) ||
        (!needs_cpus && abs((int)load - (int)thread->recorded_load) < NOTABLE_LOAD_CHANGE))
        return;
    ledger_add(&watch.ledger, thread->tid, load, needs_cpus ? &thread->known.cpus : NULL);
    thread->is_recorded = true;
    thread->has_moved = false;
    thread->recorded_load = load;
}

static void forget_the_dead(void)
{
    size_t kept = 0;
    watch.ledger.since_ns = watch.look_ns;
    for (size_t i = 0; i < watch.count; i++) {
        const struct watched *thread = &watch.threads[i];
        if (thread->known.is_alive || is_new(thread))
            watch.threads[kept++] = *thread;
        else if (thread->is_recorded)
            ledger_add_end(&watch.ledger, thread->tid);
    }
    watch.count = kept;
    ledger_commit(&watch.ledger);
}

/* A window that is too short to measure stays open, and only bindings are recorded. */
static void close_window(void)
{
    const uint64_t ns = watch.look_ns - watch.window_ns;
    const bool is_measurable = ns >= SHORTEST_WINDOW_NS;
    size_t alive = 0;
    for (size_t i = 0; i < watch.count; i++)
        alive += watch.threads[i].known.is_alive;
    if (alive > watch.ledger.most_threads)
        watch.ledger.most_threads = alive;

    watch.ledger.since_ns = watch.window_ns;
    for (struct watched *thread = watch.threads; thread < watch.threads + watch.count; thread++) {
        record(thread, is_measurable ? load_between(thread->before_window, thread->known.usage, ns)
                                     : thread->recorded_load);
        if (is_measurable)
            thread->before_window = thread->known.usage;
    }
    ledger_commit(&watch.ledger);
    forget_the_dead();
    if (is_measurable)
        watch.window_ns = watch.look_ns;
}

static bool has_changed(const struct watched *thread)
{
    return thread->is_wanted && (!thread->is_recorded || !thread->found.is_alive ||
                                 !cpu_mask_equal(&thread->found.cpus, &thread->known.cpus));
}

static void survey_threads(void)
{
    for (size_t i = 0; i < watch.count; i++)
        watch.threads[i].found.is_alive = false;
    take_greetings();
    proc_list(TASKS_PATH, sight_by_name, NULL);
    /* A listing can miss a thread while another ends, and /proc may not be mounted. */
    for (size_t i = 0; i < watch.count; i++)
        if (!watch.threads[i].found.is_alive)
            sight(watch.threads[i].tid);
}

static void accept_findings(uint64_t now_ns)
{
    size_t kept = 0;
    for (struct watched *thread = watch.threads; thread < watch.threads + watch.count; thread++) {
        thread->has_moved |= !cpu_mask_equal(&thread->found.cpus, &thread->known.cpus);
        thread->known = thread->found;
        if (!is_dispensable(thread))
            watch.threads[kept++] = *thread;
    }
    watch.count = kept;
    watch.look_ns = now_ns;
}

void watch_look(uint64_t now_ns)
{
    if (watch.ledger.is_full)
        return;
    survey_threads();
    bool is_urgent = false;
    for (struct watched *thread = watch.threads; thread < watch.threads + watch.count; thread++) {
        notice_if_busy(thread, now_ns - watch.look_ns);
        is_urgent |= has_changed(thread) && !ledger_is_half_spent(&watch.ledger);
    }
    if (is_urgent)
        close_window();
    accept_findings(now_ns);
    if (is_urgent || now_ns - watch.window_ns >= watch.window_ns - watch.begin_ns)
        close_window();
}

void watch_settle(void)
{
    close_window();
}

bool watch_begin(const pmtap_host *host)
{
    struct cpu_mask cpus;
    if (!task_binding((uint32_t)getpid(), &cpus))
        return false;
    for (size_t i = 0; i < GREETING_LIMIT; i++)
        greeting_states[i] = VACANT;
    watch.ledger = (struct ledger){.host = host};
    watch.begin_ns = watch.window_ns = host->now_ns();
    watch.count = 1;
    watch.threads[0] =
        (struct watched){.tid = (uint32_t)getpid(), .is_wanted = true, .found.cpus = cpus};
    survey_threads();
    accept_findings(watch.begin_ns);
    for (struct watched *thread = watch.threads; thread < watch.threads + watch.count; thread++)
        thread->before_window = thread->known.usage;
    close_window();
    return true;
}
