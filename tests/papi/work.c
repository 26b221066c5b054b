/* Takes the steps that its arguments name. Regions cause a known number of page faults. */
#include "../programs/quiet_fork.h"

#include <dirent.h>
#include <fcntl.h>
#include <pmtap.h>
#include <pthread.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { PAGES = 100, ROUNDS = 5, TEAM = 80, FILES = 2048 };

static long long items, level;
static double residual;
static _Thread_local long long own_items;
static pthread_barrier_t all_started;

static void fail(const char *condition)
{
    fprintf(stderr, "failed: %s\n", condition);
    exit(1);
}

__attribute__((noinline)) static void touch(size_t pages)
{
    size_t page = (size_t)getpagesize(), size = (pages + 1) * page;
    volatile char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, size);
}

static void region(const char *name, size_t pages)
{
    pmtap_begin(name);
    touch(pages);
    own_items += (long long)pages;
    pmtap_end(name);
}

static void work(void)
{
    region("warm", 1);
    region("warm", 1);
    for (int round = 0; round < ROUNDS; round++)
        region("touch", PAGES / ROUNDS);
}

static void *work_in_team(void *unused)
{
    region("warm", 1);
    pthread_barrier_wait(&all_started);
    work();
    return unused;
}

/* More threads at once than PAPI's first table has event sets. */
static void team(void)
{
    pthread_t threads[TEAM];
    pthread_barrier_init(&all_started, NULL, TEAM);
    for (int i = 0; i < TEAM; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work_in_team, NULL) == 0);
    for (int i = 0; i < TEAM; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_started);
}

static void print_counters(void)
{
    int count = 0, inheritable = 0;
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char target[64] = "";
        readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1);
        if (strstr(target, "perf_event")) {
            count++;
            inheritable += !fcntl((int)strtol(entry->d_name, NULL, 10), F_GETFD);
        }
    }
    closedir(directory);
    printf("counters %d inheritable %d\n", count, inheritable);
}

static void fork_and_work(void)
{
    int status;
    fflush(stdout);
    pid_t child = quiet_fork();
    if (child == 0) {
        print_counters();
        work();
        exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* Puts a file of its own under the numbers of the counters, and checks that it is left alone. */
static void replace_descriptors(void)
{
    int file = open("/proc/self/exe", O_RDONLY);
    REQUIRE(file >= 0);
    for (int number = file + 1; number < FILES; number++)
        if (fcntl(number, F_GETFD) >= 0 && dup2(file, number) >= 0)
            level = number;
    region("lost", 1);
    pmtap_finalize();
    REQUIRE(level && lseek((int)level, 0, SEEK_CUR) == 0);
}

static long long read_own_items(void *unused)
{
    (void)unused;
    return own_items;
}

static void define_events(void)
{
    papi_handle_t library = papi_sde_init("lib");
    items = 1000;
    level = -7;
    residual = 0.25;
    papi_sde_register_counter(library, "items", PAPI_SDE_DELTA, PAPI_SDE_long_long, &items);
    papi_sde_register_counter(library, "level", PAPI_SDE_INSTANT, PAPI_SDE_long_long, &level);
    papi_sde_register_counter(library, "residual", PAPI_SDE_INSTANT, PAPI_SDE_double, &residual);
    papi_sde_register_counter_cb(library, "own", PAPI_SDE_DELTA, PAPI_SDE_long_long, read_own_items,
                                 NULL);
}

static void add_items(void)
{
    pmtap_flush();
    items += 42;
    pmtap_flush();
}

static void change_environment(void)
{
    REQUIRE(setenv("LATE_GETENV", "1", 1) == 0);
}

#ifdef WITH_PAPI
#include <papi.h>

static int set;

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

static void own_init(void)
{
    REQUIRE(PAPI_is_initialized() == PAPI_NOT_INITED);
    REQUIRE(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    REQUIRE(PAPI_thread_init(thread_id) == PAPI_OK && PAPI_thread_id() == thread_id());
}

static void own_start(void)
{
    set = PAPI_NULL;
    REQUIRE(PAPI_create_eventset(&set) == PAPI_OK);
    REQUIRE(PAPI_add_named_event(set, "perf::PAGE-FAULTS") == PAPI_OK);
    REQUIRE(PAPI_start(set) == PAPI_OK);
}

static void own_count(void)
{
    long long before, after;
    touch(1);
    REQUIRE(PAPI_read(set, &before) == PAPI_OK && PAPI_read(set, &before) == PAPI_OK);
    touch(PAGES);
    REQUIRE(PAPI_read(set, &after) == PAPI_OK);
    printf("own %lld\n", after - before);
}

static void own_high_level(void)
{
    REQUIRE(PAPI_hl_region_begin("own") == PAPI_OK);
    work();
    REQUIRE(PAPI_hl_region_end("own") == PAPI_OK);
}
#endif

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } steps[] = {
        {"work", work},
        {"team", team},
        {"counters", print_counters},
        {"fork", fork_and_work},
        {"replace", replace_descriptors},
        {"define", define_events},
        {"add", add_items},
        {"setenv", change_environment},
#ifdef WITH_PAPI
        {"init", own_init},
        {"start", own_start},
        {"count", own_count},
        {"high-level", own_high_level},
        {"shutdown", PAPI_shutdown},
#endif
    };
    for (int i = 1; i < count; i++) {
        size_t step = 0;
        while (strcmp(steps[step].name, arguments[i]) != 0)
            REQUIRE(++step < sizeof steps / sizeof *steps);
        steps[step].take();
    }
    return 0;
}
