/* Regions of the main thread, in which other threads take known numbers of page faults. Each piece
 * of work runs first in a region "warm-up", which takes the faults of code, stacks and pmtap. */
#include "page_faults.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { TEAM = 4, PAGES = 1000 };

static void *fault(void *unused)
{
    touch(fresh_pages(PAGES), PAGES);
    return unused;
}

static void team(void)
{
#pragma omp parallel num_threads(TEAM)
    fault(NULL);
}

static void team_with_regions(void)
{
#pragma omp parallel num_threads(TEAM)
    omp_get_thread_num() ? fault_in("chunk", PAGES) : (void)fault(NULL);
}

static void team_in_context(void)
{
    const __auto_type context = pmtap_context();
#pragma omp parallel num_threads(TEAM)
    {
        pmtap_begin_in(context, "chunk");
        fault(NULL);
        pmtap_end("chunk");
    }
}

static void *start_and_join(void *unused)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fault, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return unused;
}

static void threads_that_end(void)
{
#pragma omp parallel num_threads(TEAM)
    start_and_join(NULL);
}

static void child(void)
{
    const pid_t pid = fork();
    if (pid == 0)
        _exit(fault(NULL) != NULL);
    CHECK(waitpid(pid, NULL, 0) == pid);
}

static void *nothing(void *unused)
{
    return unused;
}

/* The main thread reads counters while their heirs come and go. */
static void churn(void)
{
#pragma omp parallel num_threads(TEAM)
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0);
        for (int read = 0; read < 5 && omp_get_thread_num() == 0; read++)
            fault_in("read", 0);
        pthread_join(thread, NULL);
    }
}

static void measure(const char *name, void (*work)(void))
{
    for (int round = 0; round < 3; round++) {
        pmtap_begin(round < 2 ? "warm-up" : name);
        work();
        pmtap_end(round < 2 ? "warm-up" : name);
    }
}

static void steps(void)
{
    measure("even", team);
    pmtap_step();
    measure("odd", team);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "old-team") == 0)
        team();
    warm_up();
    if (strcmp(argv[1], "steps") == 0) {
        steps();
    } else if (strcmp(argv[1], "churn") == 0) {
        measure("churn", churn);
    } else if (strcmp(argv[1], "fork") == 0) {
        measure("child", child);
    } else {
        pmtap_begin("first");
        team();
        pmtap_end("first");
        measure("team", team);
        measure("own-regions", team_with_regions);
        measure("in-context", team_in_context);
        measure("ending", threads_that_end);
    }
    return 0;
}
