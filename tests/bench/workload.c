/* Whole runs for the benchmark.
 *
 *   workload regions COUNT   that many regions
 *   workload memory COUNT    the same; prints its resident bytes after a hundredth, and at the end
 *   workload paced COUNT     the same, at 2 million a second, on one CPU with the drain
 *   workload day FLUSHES     1,000 paths, and that many flushes with new calls before each
 *   workload spin FILE       two threads that run until killed, and count their loops in FILE */
#include <fcntl.h>
#include <pmtap.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PATHS = 1000, PATHS_BETWEEN_FLUSHES = 10, SPINNERS = 2 };

static pthread_barrier_t all_spinning;

static void check(int is_true, const char *what)
{
    if (!is_true) {
        fprintf(stderr, "workload: cannot %s\n", what);
        exit(1);
    }
}

/* One outer region and three inner ones. */
static void loop(void)
{
    PMTAP_SCOPE("outer");
    for (int i = 0; i < 3; i++) {
        PMTAP_SCOPE("inner");
    }
}

static void regions(long count)
{
    for (; count >= 4; count -= 4)
        loop();
    while (count-- > 0) {
        PMTAP_SCOPE("outer");
    }
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void paced(long count)
{
    enum { LOOP_NS = 2000 };
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    check(sched_setaffinity(0, sizeof here, &here) == 0, "keep to one CPU");
    for (; count >= 4; count -= 4) {
        int64_t next = now_ns() + LOOP_NS;
        loop();
        while (now_ns() < next)
            continue;
    }
}

/* The figures in statm and status are batched for each CPU; this one is exact. */
static void print_resident_bytes(void)
{
    char text[4096] = "";
    check(pmtap_flush() == PMTAP_OK, "flush");
    int descriptor = open("/proc/self/smaps_rollup", O_RDONLY);
    check(descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0, "read smaps_rollup");
    close(descriptor);
    const char *line = strstr(text, "Rss:");
    check(line != NULL, "find Rss in smaps_rollup");
    printf("%lld\n", 1024 * strtoll(line + strlen("Rss:"), NULL, 10));
}

static void memory(long count)
{
    print_resident_bytes(); /* brings in the pages of its own code */
    regions(count / 100);
    print_resident_bytes();
    regions(count - count / 100);
    print_resident_bytes();
}

static void day(long flushes)
{
    for (long call = 0; call < PATHS + flushes * PATHS_BETWEEN_FLUSHES; call++) {
        char name[32];
        snprintf(name, sizeof name, "compute_part_%ld", call % PATHS);
        pmtap_begin(name);
        pmtap_end(name);
        if (call >= PATHS && call % PATHS_BETWEEN_FLUSHES == 0)
            check(pmtap_flush() == PMTAP_OK, "flush");
    }
}

static void *spin(void *counter)
{
    PMTAP_BEGIN("spin");
    pthread_barrier_wait(&all_spinning);
    for (volatile uint64_t *loops = counter;; ++*loops)
        loop();
    return NULL;
}

static void spin_until_killed(const char *path)
{
    size_t size = SPINNERS * sizeof(uint64_t);
    int descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    check(descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0, "create the counters");
    uint64_t *counters = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    check(counters != MAP_FAILED, "map the counters");
    pthread_barrier_init(&all_spinning, NULL, SPINNERS + 1);
    for (int i = 0; i < SPINNERS; i++) {
        pthread_t thread;
        check(pthread_create(&thread, NULL, spin, &counters[i]) == 0, "start a thread");
    }
    pthread_barrier_wait(&all_spinning);
    puts("spinning");
    fflush(stdout);
    getchar(); /* returns if the driver dies */
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long number = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "regions") == 0)
        regions(number);
    else if (strcmp(argv[1], "memory") == 0)
        memory(number);
    else if (strcmp(argv[1], "paced") == 0)
        paced(number);
    else if (strcmp(argv[1], "day") == 0)
        day(number);
    else if (strcmp(argv[1], "spin") == 0)
        spin_until_killed(argv[2]);
    else
        return 2;
    return 0;
}
