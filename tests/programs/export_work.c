/* Usage: export_work STEPS CALLS [hold]
 * Each step has CALLS regions on each of two threads, and one of every annotation. With `hold`,
 * it then flushes inside a region, prints a line and waits for its input to end. */
#include <pmtap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long calls;

static void call_many(void)
{
    for (long i = 0; i < calls; i++) {
        PMTAP_SCOPE("call");
    }
}

static void *serve(void *request)
{
    PMTAP_SCOPE("worker");
    call_many();
    pmtap_span_end(*(pmtap_span *)request);
    return NULL;
}

static void run_step(long step)
{
    PMTAP_SCOPE("iteration");
    pmtap_tag_int("step", step);
    pmtap_tag_str("file", "a\n\xff");
    pmtap_span request = pmtap_span_begin("request");
    pthread_t worker;
    if (pthread_create(&worker, NULL, serve, &request) != 0)
        abort();
    call_many();
    pthread_join(worker, NULL);
    pmtap_gauge("residual", 1.0 / (double)(step + 1));
    pmtap_mark("done");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    long steps = strtol(argv[1], NULL, 10);
    calls = strtol(argv[2], NULL, 10);
    PMTAP_SCOPE("main");
    for (long step = 0; step < steps; step++) {
        run_step(step);
        pmtap_step();
    }
    if (argc > 3) {
        PMTAP_SCOPE("hold");
        pmtap_flush();
        puts("holding");
        fflush(stdout);
        getchar();
    }
    return 0;
}
