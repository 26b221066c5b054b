#include "rounds.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREAD_LIMIT = 64, STATUS_SKIPPED = 77 };

static struct {
    void (*floor)(long pairs), (*subject)(long pairs), (*settle)(void);
    long rounds, pairs, threads;
    pthread_barrier_t barrier;
    double floor_ns[THREAD_LIMIT], subject_ns[THREAD_LIMIT];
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

static double time_together(void (*run)(long pairs))
{
    pthread_barrier_wait(&bench.barrier);
    double start = now_ns(CLOCK_MONOTONIC);
    run(bench.pairs);
    return now_ns(CLOCK_MONOTONIC) - start;
}

static double sum(const double *times)
{
    double total = 0;
    for (long thread = 0; thread < bench.threads; thread++)
        total += times[thread];
    return total;
}

static void *take_part(void *argument)
{
    intptr_t thread = (intptr_t)argument;
    for (long round = 0; round <= bench.rounds; round++) {
        double before_floor = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        bench.floor_ns[thread] = time_together(bench.floor);
        pthread_barrier_wait(&bench.barrier);
        double before_subject = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        bench.subject_ns[thread] = time_together(bench.subject);
        pthread_barrier_wait(&bench.barrier);
        if (thread != 0)
            continue;
        if (bench.settle)
            bench.settle();
        double after = now_ns(CLOCK_PROCESS_CPUTIME_ID),
               pairs = (double)(bench.threads * bench.pairs);
        if (round > 0)
            printf("%f %f %f %f\n", sum(bench.floor_ns) / pairs, sum(bench.subject_ns) / pairs,
                   (before_subject - before_floor) / pairs, (after - before_subject) / pairs);
    }
    return NULL;
}

int run_rounds(int argc, char **argv, const struct subject *subjects, void (*settle)(void))
{
    if (argc != 6)
        fail("usage", "SUBJECT ticks|reads ROUNDS PAIRS THREADS");
    while (subjects->name && strcmp(subjects->name, argv[1]) != 0)
        subjects++;
    if (!subjects->name)
        fail(argv[1], "no such subject");
    bench.subject = subjects->run;
    bench.settle = settle;
    bench.floor = strcmp(argv[2], "reads") == 0 ? floor_of_reads : floor_of_ticks;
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
