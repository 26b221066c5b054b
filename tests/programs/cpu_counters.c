/* Workloads whose counts are known, and programs that treat descriptors roughly. */
#include "page_faults.h"
#include "quiet_fork.h"

#include <dirent.h>
#include <fcntl.h>
#include <pmtap.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 100, MOST_COUNTERS = 64 };

static pthread_barrier_t barrier;

static void run_threads(int count, void *(*body)(void *), void (*meanwhile)(void))
{
    pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)count + (meanwhile != NULL));
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static int find_counters(int *found)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    for (struct dirent *entry; (entry = readdir(directory));) {
        char target[64] = "";
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "[perf_event]") && count < MOST_COUNTERS)
            found[count++] = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(directory);
    return count;
}

static void print_counters(void)
{
    int found[MOST_COUNTERS];
    for (int i = 0, count = find_counters(found); i < count; i++)
        printf("%d%s ", found[i], fcntl(found[i], F_GETFD) & FD_CLOEXEC ? "" : "-inheritable");
    puts("");
    fflush(stdout);
}

static void *fault_by_number(void *number)
{
    warm_up();
    pthread_barrier_wait(&barrier);
    for (int call = 0; call < 5; call++) {
        fault_in("touch", 10 * ((size_t)number + 1));
        fault_in("idle", 0);
    }
    return NULL;
}

static void threads(void)
{
    run_threads(4, fault_by_number, NULL);
}

static void *fault_at_once(void *unused)
{
    char *pages = fresh_pages(30);
    PMTAP_BEGIN("outer");
    for (size_t i = 0; i < 3; i++) {
        PMTAP_SCOPE("inner");
        touch(pages + 10 * i * (size_t)getpagesize(), 10);
    }
    PMTAP_END("outer");
    return unused;
}

/* Only the program's code is warm: each thread, stack and call path is new to pmtap. */
static void cold_threads(void)
{
    warm_up();
    run_threads(8, fault_at_once, NULL);
}

static void single(void)
{
    warm_up();
    fault_in("touch", 100);
    print_counters();
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void spin(void)
{
    for (double start = cpu_seconds(); cpu_seconds() < start + 0.02;)
        continue;
}

static void spin_and_sleep(void)
{
    PMTAP_BEGIN("spin");
    spin();
    PMTAP_END("spin");
    PMTAP_BEGIN("sleep");
    for (int i = 0; i < 10; i++)
        usleep(5000);
    PMTAP_END("sleep");
}

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

static void two_cpus(void)
{
    move_to(0);
    warm_up();
    PMTAP_SCOPE("both");
    fault_in("first", 100);
    move_to(1);
    fault_in("second", 100);
}

static void *hold_counters(void *unused)
{
    fault_in("work", 1);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void count_free_descriptors(void)
{
    pthread_barrier_wait(&barrier);
    int opened[MOST_COUNTERS], count = 0;
    while (count < MOST_COUNTERS && (opened[count] = open("/dev/null", O_RDONLY)) >= 0)
        count++;
    printf("%d\n", count);
    while (count > 0)
        close(opened[--count]);
    pthread_barrier_wait(&barrier);
}

static void crowd(void)
{
    run_threads(MOST_THREADS, hold_counters, count_free_descriptors);
    print_counters();
    single();
}

/* Puts a file of its own in the place of its counters, from the one at `first` on. */
static void *replace_counters(int first, int calls_after)
{
    int found[MOST_COUNTERS];
    const int file = open("/proc/self/exe", O_RDONLY);
    warm_up();
    const int count = find_counters(found);
    CHECK(count > first);
    /* So soon after a read, pmtap reads again without asking whose descriptor it is. */
    fault_in("before", 10);
    for (int i = first; i < count; i++)
        CHECK(dup2(file, found[i]) == found[i]);
    while (calls_after-- > 0)
        fault_in("after", 10);
    return (void *)(long)file;
}

static void *replace_all(void *unused)
{
    (void)unused;
    return replace_counters(0, 3);
}

static void *replace_member(void *unused)
{
    (void)unused;
    return replace_counters(1, 3);
}

static void *replace_and_exit(void *unused)
{
    (void)unused;
    return replace_counters(0, 0);
}

/* Prints the file's offset, and how many of its two copies outlived the thread. */
static void survey_after(void *(*body)(void *))
{
    pthread_t thread;
    void *file;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, &file) == 0);
    const off_t offset = lseek((int)(long)file, 0, SEEK_CUR);
    const off_t mark = lseek((int)(long)file, 12345, SEEK_SET);
    int copies = -1;
    for (int number = 0; number < 2048; number++)
        copies += lseek(number, 0, SEEK_CUR) == mark;
    printf("offset %ld, copies %d\n", (long)offset, copies);
    single();
}

/* As a daemon does. Its pipes then take every number, the counter's too. */
static void close_all_and_make_pipes(void)
{
    int found[MOST_COUNTERS], ends[2] = {0, 0};
    char text[8] = "";
    warm_up();
    fault_in("before", 10);
    CHECK(find_counters(found) == 1);
    PMTAP_BEGIN("across");
    for (int number = STDERR_FILENO + 1; number < 2048; number++)
        close(number);
    /* Whichever number the counter had, a reading end gets it. */
    if (found[0] % 2 == 0)
        CHECK(dup(STDIN_FILENO) == STDERR_FILENO + 1);
    while (ends[0] < found[0])
        CHECK(pipe2(ends, O_NONBLOCK) == 0);
    CHECK(ends[0] == found[0] && write(ends[1], "intact", 6) == 6);
    PMTAP_END("across");
    fault_in("after", 10);
    printf("%s\n", read(ends[0], text, sizeof text - 1) > 0 ? text : "taken");
    run_threads(1, fault_by_number, NULL);
}

static void fork_and_count(void)
{
    pthread_barrier_wait(&barrier);
    print_counters();
    const pid_t child = quiet_fork();
    if (child == 0) {
        print_counters();
        warm_up();
        fault_in("child", 30);
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pthread_barrier_wait(&barrier);
}

static void forks(void)
{
    warm_up();
    run_threads(2, hold_counters, fork_and_count);
    warm_up();
    fault_in("parent", 20);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        void *(*survey)(void *);
    } modes[] = {
        {"threads", threads, NULL},
        {"single", single, NULL},
        {"spin-and-sleep", spin_and_sleep, NULL},
        {"two-cpus", two_cpus, NULL},
        {"crowd", crowd, NULL},
        {"fork", forks, NULL},
        {"close-all", close_all_and_make_pipes, NULL},
        {"cold-threads", cold_threads, NULL},
        {"replace-all", NULL, replace_all},
        {"replace-member", NULL, replace_member},
        {"replace-and-exit", NULL, replace_and_exit},
    };
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run ? modes[i].run() : survey_after(modes[i].survey);
            return 0;
        }
    }
    return 2;
}
