#include "rounds.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREAD_LIMIT = 64, STATUS_SKIPPED = 77 };

struct times {
    double wall_ns, cpu_ns;
};

static struct {
    void (*floor)(long pairs), (*subject)(long pairs), (*settle)(void);
    long rounds, pairs, threads;
    pthread_barrier_t barrier;
    struct times floors[THREAD_LIMIT], subjects[THREAD_LIMIT];
} bench;

static _Thread_local int group = -1;

void fail(const char *what, const char *reason)
{
    fprintf(stderr, "%s: %s\n", what, reason);
    exit(1);
}

void skip(const char *what, const char *reason)
{
    fprintf(stderr, "%s: %s\n", what, reason);
    exit(STATUS_SKIPPED);
}

static double now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void read_ticks(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#else
    now_ns(CLOCK_MONOTONIC);
#endif
}

static void floor_of_ticks(long pairs)
{
    while (pairs--) {
        read_ticks();
        read_ticks();
    }
}

static int open_event(uint64_t event, int leader)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = event,
                                         .read_format = PERF_FORMAT_GROUP,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0);
    if (descriptor < 0)
        skip("perf_event_open", strerror(errno));
    return (int)descriptor;
}

static void floor_of_reads(long pairs)
{
    if (group < 0) {
        group = open_event(PERF_COUNT_SW_PAGE_FAULTS, -1);
        open_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, group);
    }
    uint64_t count_and_values[3];
    for (long reads = 2 * pairs; reads--;) {
        if (read(group, count_and_values, sizeof count_and_values) != sizeof count_and_values)
            fail("reading the group", strerror(errno));
    }
}

static struct times time_pairs(void (*run)(long pairs))
{
    double cpu_start = now_ns(CLOCK_THREAD_CPUTIME_ID), start = now_ns(CLOCK_MONOTONIC);
    run(bench.pairs);
    double wall_ns = now_ns(CLOCK_MONOTONIC) - start;
    return (struct times){wall_ns, now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start};
}

/* Returns the process's CPU time, for thread 0. */
static double take_step(long thread, void (*run)(long pairs), bool in_turn, struct times *times)
{
    double start = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long turn = 0; turn < (in_turn ? bench.threads : 1); turn++) {
        pthread_barrier_wait(&bench.barrier);
        if (!in_turn || turn == thread)
            times[thread] = time_pairs(run);
    }
    pthread_barrier_wait(&bench.barrier);
    if (thread == 0 && run == bench.subject && bench.settle)
        bench.settle();
    return now_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static void print_round(double floor_cpu_ns, double subject_cpu_ns)
{
    struct times floor = {0, 0}, subject = {0, 0};
    for (long thread = 0; thread < bench.threads; thread++) {
        floor.wall_ns += bench.floors[thread].wall_ns;
        floor.cpu_ns += bench.floors[thread].cpu_ns;
        subject.wall_ns += bench.subjects[thread].wall_ns;
        subject.cpu_ns += bench.subjects[thread].cpu_ns;
    }
    double pairs = (double)(bench.threads * bench.pairs);
    printf("%f %f %f %f %f %f\n", floor.wall_ns / pairs, subject.wall_ns / pairs,
           floor_cpu_ns / pairs, subject_cpu_ns / pairs, floor.cpu_ns / pairs,
           subject.cpu_ns / pairs);
}

/* Threads that shared a CPU would take turns, and could not get in each other's way. */
static void take_own_cpu(long thread)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        fail("sched_getaffinity", strerror(errno));
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus) && seen++ != thread)
            CPU_CLR(cpu, &cpus);
    }
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        skip("threads", "needs a CPU for each");
}

static void *take_part(void *argument)
{
    long thread = (intptr_t)argument;
    for (long round = 0; round <= bench.rounds; round++) {
        double floor_ns =
            take_step(thread, bench.floor, bench.floor == bench.subject, bench.floors);
        double subject_ns = take_step(thread, bench.subject, false, bench.subjects);
        /* Not before, or the tool's own threads would inherit it. */
        if (round == 0 && bench.threads > 1)
            take_own_cpu(thread);
        if (round > 0 && thread == 0)
            print_round(floor_ns, subject_ns);
    }
    return NULL;
}

int run_rounds(int argc, char **argv, const struct subject *subjects, void (*settle)(void))
{
    if (argc != 6)
        fail("usage", "SUBJECT ticks|reads|alone ROUNDS PAIRS THREADS");
    while (subjects->name && strcmp(subjects->name, argv[1]) != 0)
        subjects++;
    if (!subjects->name)
        fail(argv[1], "no such subject");
    bench.subject = subjects->run;
    bench.settle = settle;
    bench.floor = strcmp(argv[2], "reads") == 0   ? floor_of_reads
                  : strcmp(argv[2], "alone") == 0 ? bench.subject
                                                  : floor_of_ticks;
    bench.rounds = strtol(argv[3], NULL, 10);
    bench.pairs = strtol(argv[4], NULL, 10);
    bench.threads = strtol(argv[5], NULL, 10);
    if (bench.pairs < 1 || bench.threads < 1 || bench.threads > THREAD_LIMIT)
        fail("usage", "PAIRS or THREADS is out of range");
    if (subjects->prepare)
        subjects->prepare();

    pthread_t others[THREAD_LIMIT];
    long started = 1;
    pthread_barrier_init(&bench.barrier, NULL, (unsigned)bench.threads);
    for (; started < bench.threads; started++) {
        int error = pthread_create(&others[started], NULL, take_part, (void *)(intptr_t)started);
        if (error)
            fail("pthread_create", strerror(error));
    }
    take_part(NULL);
    while (--started)
        pthread_join(others[started], NULL);
    return 0;
}
