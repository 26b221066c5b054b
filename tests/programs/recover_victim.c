/* Programs that end badly.
 *
 *   recover_victim HOW [CALLS]   main { work x CALLS, stuck { HOW } }
 *   recover_victim spin MICROS   two threads repeat outer { inner x 3, a count } until a SIGKILL
 *   recover_victim pool WORKERS  children that record and _exit; then waits for the end of stdin
 *
 * Those that wait print their pid first. */
#include "quiet_fork.h"

#include <pmtap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void work(long calls)
{
    for (long i = 0; i < calls; i++) {
        PMTAP_BEGIN("work");
        PMTAP_END("work");
    }
}

static void announce_and_wait(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

static void *spin(void *started)
{
    PMTAP_BEGIN("spin");
    pthread_barrier_wait(started);
    pthread_barrier_wait(started);
    for (;;) {
        PMTAP_BEGIN("outer");
        for (int i = 0; i < 3; i++) {
            PMTAP_BEGIN("inner");
            PMTAP_END("inner");
        }
        pmtap_count("items", 7);
        PMTAP_END("outer");
    }
    return NULL;
}

static void spin_until_killed(long microseconds)
{
    static pthread_barrier_t started;
    pthread_t thread;
    timer_t timer;
    pthread_barrier_init(&started, NULL, 3);
    pthread_create(&thread, NULL, spin, &started);
    pthread_create(&thread, NULL, spin, &started);
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer);
    pthread_barrier_wait(&started);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 * microseconds}, NULL);
    pthread_barrier_wait(&started);
    pause();
}

static void run_pool(long workers)
{
    while (workers--) {
        if (quiet_fork() == 0) {
            work(10);
            _exit(0);
        }
        wait(NULL);
    }
    announce_and_wait();
}

static void end(const char *how)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL); /* a sanitizer would take it */
    if (strcmp(how, "flush-kill") == 0) {
        pmtap_flush();
        work(7);
    }
    if (strstr(how, "kill"))
        raise(SIGKILL);
    else if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    else if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    else if (strcmp(how, "_exit") == 0)
        _exit(0);
    else if (strcmp(how, "exec") == 0)
        execlp("cat", "cat", (char *)NULL);
    else if (strcmp(how, "wait") == 0 && pmtap_flush() == PMTAP_OK)
        announce_and_wait();
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "return";
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 100;
    if (strcmp(how, "spin") == 0) {
        spin_until_killed(number);
    } else if (strcmp(how, "pool") == 0) {
        run_pool(number);
    } else if (strcmp(how, "nothing") != 0) {
        PMTAP_BEGIN("main");
        work(number);
        PMTAP_BEGIN("stuck");
        end(how);
        PMTAP_END("stuck");
        PMTAP_END("main");
    }
    return 0;
}
