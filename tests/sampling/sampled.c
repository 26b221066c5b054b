/* Work for the sample hook to find: sampled SCENARIO MILLISECONDS [LIBRARY]...
 * It is built as sampled, without pmtap, and as sampled_regions, with it. */
#include "spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_PMTAP
#include <pmtap.h>
#define IF_LINKED(call) call
#else
#define IF_LINKED(call) (void)0
#endif

static long milliseconds;
static char **libraries;

static _Atomic int is_counting, others_allocations;

#ifndef PMTAP_SANITIZED
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");

void *malloc(size_t size)
{
    others_allocations += is_counting && gettid() != getpid();
    return real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    others_allocations += is_counting && gettid() != getpid();
    return real_calloc(nmemb, size);
}
#endif

KEPT void heavy(void)
{
    spin(milliseconds * 3 / 4);
}

KEPT void light(void)
{
    spin(milliseconds / 4);
}

KEPT void split(void)
{
    IF_LINKED(PMTAP_BEGIN("three"));
    heavy();
    IF_LINKED(PMTAP_END("three"));
    light();
    KEEP_FRAME();
}

/* Fixed work, in turns too short and uneven to keep step with the samples. */
KEPT void three_parts(long rounds)
{
    churn(3 * rounds);
}

KEPT void one_part(long rounds)
{
    churn(rounds);
}

static void turns(void)
{
    struct timespec begin, end;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &begin);
    for (long turn = 0; turn < milliseconds; turn++) {
        three_parts(100000 + turn * 7919 % 100000);
        one_part(100000 + turn * 7919 % 100000);
    }
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
    printf("%ld\n", (end.tv_sec - begin.tv_sec) * 1000000000 + end.tv_nsec - begin.tv_nsec);
}

KEPT void *worker(void *unused)
{
    heavy();
    KEEP_FRAME();
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
}

static void orphan(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_exit(NULL);
}

static void forked(void)
{
    if (fork() == 0) {
        heavy();
        _exit(0);
    }
    wait(NULL);
    light();
}

static void detached(void)
{
    if (daemon(1, 1) == 0)
        heavy();
    KEEP_FRAME();
}

static void replaced(void)
{
    heavy();
    execlp("true", "true", NULL);
}

KEPT void bulky(void)
{
    char scratch[24 << 10] = {0}; /* the copy would stop at a page that was never touched */
    __asm__ volatile("" : : "r"(scratch) : "memory");
    heavy();
    KEEP_FRAME();
}

KEPT void handler(int unused)
{
    (void)unused;
    heavy();
    KEEP_FRAME();
}

KEPT void signalled(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

KEPT void loaded(void)
{
    is_counting = 1;
    for (; *libraries; libraries++) {
        void (*enter)(long), *library = dlopen(*libraries, RTLD_NOW);
        *(void **)&enter = dlsym(library, "enter");
        enter(milliseconds);
        dlclose(library);
    }
    printf("allocations by other threads: %d\n", others_allocations);
    printf("libunwind is global: %d\n", dlsym(RTLD_DEFAULT, "unw_backtrace") != NULL);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void brief(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, do_nothing, NULL);
        pthread_join(thread, NULL);
    }
}

static void paused(void)
{
    IF_LINKED(pmtap_pause());
    heavy();
    IF_LINKED(pmtap_resume());
    light();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"split", split},   {"turns", turns},   {"threads", threads},
                     {"orphan", orphan}, {"fork", forked},   {"exec", replaced},
                     {"bulky", bulky},   {"loaded", loaded}, {"signal", signalled},
                     {"paused", paused}, {"brief", brief},   {"daemon", detached}};
    for (size_t i = 0; argc > 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            milliseconds = strtol(argv[2], NULL, 10);
            libraries = argv + 3;
            IF_LINKED(pmtap_mark(argv[1])); /* starts recording where there is no hook */
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
